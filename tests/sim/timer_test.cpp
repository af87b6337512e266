// The scheduler's protocols. Most run over the inline executor, so that the search is spent on the scheduler.
#include "harness.hpp"

#include <weir/inline_executor.hpp>
#include <weir/make_task.hpp>
#include <weir/scheduler.hpp>

#include <gtest/gtest.h>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>

namespace weir::test::timer_explorations {
namespace {

using namespace std::chrono_literals;
using job = std::function<void()>;

constexpr exploration closely = {.preemptions = 2, .schedules = 300};

/// Counts the runs of a periodic task, and checks that none overlaps another or starts after the end.
struct run_watch {
    job body() {
        return [this] {
            sim::check(!ended.load(), "a run started after the end");
            sim::check(!running.exchange(true), "runs overlap");
            ++runs;
            running.store(false);
        };
    }

    void end() {
        ended.store(true);
        sim::check(!running.load(), "a run outlived the end");
    }

    sim::atomic<bool> running = false;
    sim::atomic<bool> ended = false;
    std::uint64_t runs = 0;
};

TEST(Timers, CancelAgainstFiringRunsOrCancelsButNeverBoth) {
    explore_well(
        [] {
            bool ran = false;
            scheduler timers(inline_executor{});
            const future<void> late = timers.schedule_after(0ms, job([&] { ran = true; }));
            const bool cancelled = late.cancel_if_pending();
            late.wait();
            timers.close();
            sim::check(ran != cancelled);
            sim::check(timers.pending() == 0);
        },
        closely);
}

TEST(Timers, AnEarlierTimerWakesTheSleepingThread) {
    explore_well(
        [] {
            const scheduler timers(inline_executor{});
            const auto start = timers.now();
            timers.schedule_after(1h, job([] {}));
            timers.schedule_after(1min, job([] {})).cancel();
            timers.schedule_after(2min, job([&] { sim::check(timers.now() == start + 2min); })).wait();
            timers.schedule_after(1ms, job([&] { sim::check(timers.now() == start + 2min + 1ms); })).wait();
        },
        {.preemptions = 2, .schedules = 300, .timeouts = sim::timeouts::when_blocked});
}

TEST(Timers, ShutdownAgainstAPeriodicRun) {
    explore_well([] {
        run_watch watch;
        scheduler timers = scheduled_pool(1);
        const periodic beat = timers.schedule_at_fixed_rate(0ms, 1ms, watch.body());
        sim::sleep_for(1ms);
        timers.close();
        watch.end();
        sim::check(beat.done() && beat.runs() == watch.runs);
    });
}

TEST(Timers, TheHandlesDestructorAgainstARunAndAShutdown) {
    explore_well(
        [] {
            run_watch watch;
            scheduler timers(inline_executor{});
            std::optional<periodic> beat = timers.schedule_with_fixed_delay(0ms, 1ms, watch.body());
            sim::thread closer([&] { timers.shutdown(); });
            beat.reset();
            watch.end();
            closer.join();
        },
        closely);
}

TEST(Timers, AHandleDestroyedFromItsOwnRun) {
    explore_well([] {
        sim_gate assigned;
        sim_gate destroyed;
        std::optional<periodic> beat;
        int runs = 0;
        scheduler timers = scheduled_pool(1);
        beat = timers.schedule_at_fixed_rate(0ms, 1ms, job([&] {
                                                 assigned.wait();
                                                 ++runs;
                                                 beat.reset();
                                                 destroyed.open();
                                             }));
        assigned.open();
        destroyed.wait();
        timers.close();
        sim::check(runs == 1);
    });
}

TEST(Timers, ASchedulerDestroyedFromItsOwnTask) {
    explore_well([] {
        sim_gate scheduled;
        std::optional<scheduler> timers = scheduled_pool(1);
        const future<void> far = timers->schedule_after(std::chrono::hours::max(), job([] {}));
        const future<void> last = timers->schedule_after(0ms, job([&] {
                                                             scheduled.wait();
                                                             timers.reset();
                                                         }));
        scheduled.open();
        last.wait();
        sim::check(far.status() == task_status::cancelled);
    });
}

TEST(Timers, ScheduleAgainstShutdownIsRejectedOrRun) {
    explore_well(
        [] {
            bool ran = false;
            scheduler timers(fixed_pool(1), {.run_pending_on_shutdown = true, .on_error = [](const error_report&) {}});
            sim::thread closer([&] { timers.shutdown(); });
            try {
                future<void> late = timers.schedule_after(1ms, job([&] { ran = true; }));
                try {
                    late.get();
                    sim::check(ran);
                } catch (const rejected_error& refusal) {
                    sim::check(refusal.reason() == reject_reason::no_thread, "the pool was shut down before a timer");
                }
            } catch (const rejected_error&) {
                sim::check(timers.pending() == 0);
            }
            closer.join();
        },
        {.failing_thread_starts = true});
}

TEST(Timers, ATimeoutAgainstItsSourceAndACancel) {
    explore_well(
        [] {
            const scheduler timers(inline_executor{});
            auto [work, source] = make_task([] { return 7; });
            future<int> limited = timers.with_timeout(std::move(source), 0ms);
            sim::thread worker(std::move(work));
            const bool cancelled = sim::choose(2) == 0 && limited.cancel();
            try {
                sim::check(limited.get() == 7 && !cancelled);
            } catch (const timeout_error&) {
                sim::check(!cancelled);
            } catch (const cancelled_error&) {
                sim::check(cancelled);
            }
            worker.join();
        },
        closely);
}

TEST(Timers, CancelAgainstTheNextAttemptOfARetry) {
    explore_well(
        [] {
            sim::atomic<int> calls = 0;
            const scheduler timers(inline_executor{}, {.on_error = [](const error_report&) {}});
            const job failing = [&] {
                calls.fetch_add(1);
                throw std::runtime_error("again");
            };
            const future<void> reply = timers.retry(failing, {.attempts = 3, .first_delay = 0ms});
            const bool cancelled = reply.cancel();
            reply.wait();
            const int made = calls.load();
            sim::settle();
            sim::check(calls.load() == made && (cancelled || made == 3));
            sim::check(timers.pending() == 0);
        },
        closely);
}

}  // namespace
}  // namespace weir::test::timer_explorations
