// Whoever waits for a task or watches it, against the threads that run it, drop it or cancel it.
#include "harness.hpp"

#include <weir/detail/pool/pool_access.hpp>

#include <weir/completion_queue.hpp>
#include <weir/coroutine.hpp>
#include <weir/inline_executor.hpp>
#include <weir/limited.hpp>
#include <weir/manual_executor.hpp>
#include <weir/ordered_map.hpp>
#include <weir/pool_handle.hpp>
#include <weir/promise.hpp>
#include <weir/scheduler.hpp>
#include <weir/this_task.hpp>
#include <weir/thread_pool.hpp>
#include <weir/when.hpp>

#include <gtest/gtest.h>

#include <array>
#include <chrono>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace weir::test::waiter_explorations {
namespace {

using namespace std::chrono_literals;
using job = std::function<void()>;

/// The frame holds a share of `arrivals` for as long as it exists.
future<void> move_to(executor where, std::shared_ptr<int> arrivals) {
    co_await resume_on(std::move(where));
    ++*arrivals;
}

TEST(Resuming, CancelAgainstTheMoveEndsTheFrameOnce) {
    explore_well(
        [] {
            manual_executor manual;
            const auto arrivals = std::make_shared<int>();
            const future<void> moved = move_to(manual, arrivals);
            sim::thread runner([&] { manual.run_all(); });
            const bool cancelled = moved.cancel();
            moved.wait();
            sim::check(arrivals.use_count() == 1, "the frame is gone before the future is ready");
            sim::check(moved.status() == (cancelled ? task_status::cancelled : task_status::succeeded));
            sim::check(*arrivals == 1 || (cancelled && *arrivals == 0));
            runner.join();
        },
        {.preemptions = 3});
}

future<void> look_for_a_stop(executor where, const sim_gate& cancel_has_returned, bool& saw_it) {
    co_await resume_on(std::move(where));
    cancel_has_returned.wait();
    saw_it = this_task::stop_requested();
}

TEST(Resuming, CancelAgainstTheStartOfAStretchIsThrownOrSeenInIt) {
    explore_well(
        [] {
            manual_executor manual;
            sim_gate cancel_has_returned;
            bool saw_it = true;
            const future<void> moved = look_for_a_stop(manual, cancel_has_returned, saw_it);
            sim::thread runner([&] { manual.run_all(); });
            moved.cancel();
            cancel_has_returned.open();
            runner.join();
            sim::check(saw_it && moved.ready());
        },
        {.preemptions = 3});
}

TEST(Resuming, APoolThatStopsRefusesRunsOrDropsTheCoroutine) {
    explore_well([] {
        thread_pool pool({.core_threads = 1, .on_error = [](const error_report&) {}});
        pool.prestart_core_thread();
        const auto arrivals = std::make_shared<int>();
        sim::thread stopper([&] { pool.shutdown_now(); });
        future<void> moved = move_to(pool, arrivals);
        const bool cancelled = sim::choose(2) == 0 && moved.cancel();
        moved.wait();
        sim::check(arrivals.use_count() == 1, "the frame is gone before the future is ready");
        try {
            moved.get();
            sim::check(*arrivals == 1 && !cancelled);
        } catch (const rejected_error&) {
            sim::check(*arrivals == 0);
        } catch (const cancelled_error&) {
            sim::check(*arrivals == 0 || cancelled);
        }
        stopper.join();
    });
}

/// Is full for its first two offers. One that stayed full would make the search endless.
class full_at_first final : public executor_backend {
public:
    explicit full_at_first(executor below) : below_(std::move(below)) {}

    void execute(task /*work*/, const task_options& /*options*/) override { sim::check(false, "a timer may block"); }
    bool try_execute(task& work, const task_options& options) override {
        return offers_.fetch_add(1) >= 2 && below_.try_execute(work, options);
    }

private:
    executor below_;
    sim::atomic<int> offers_ = 0;
};

future<void> wake_from(future<void> nap, int& wakings) {
    co_await std::move(nap);
    ++wakings;
}

TEST(Resuming, SleepersThatAFullExecutorRefusedWakeOnceUnlessShutdownComesFirst) {
    explore_well([] {
        const thread_pool pool({.core_threads = 1});
        scheduler timers(executor::from(std::make_shared<full_at_first>(pool)));
        std::array<int, 2> wakings = {};
        const std::array sleepers = {wake_from(timers.sleep_for(1ms), wakings[0]),
                                     wake_from(timers.sleep_for(1ms), wakings[1])};
        const bool shuts_down = sim::choose(2) == 0;
        if (shuts_down) {
            sim::sleep_for(1ms);
            timers.shutdown_now();
        }
        for (std::size_t each = 0; each < sleepers.size(); ++each) {
            sleepers.at(each).wait();
            const bool woke = sleepers.at(each).status() == task_status::succeeded;
            sim::check(wakings.at(each) == (woke ? 1 : 0) && (woke || shuts_down));
        }
        timers.close();
        sim::check(timers.pending() == 0);
    });
}

TEST(Joining, WhenAllAgainstItsInputsAndACancel) {
    explore_well(
        [] {
            std::array<promise<int>, 2> sources;
            std::vector<future<int>> inputs;
            inputs.reserve(sources.size());
            for (promise<int>& each : sources) inputs.push_back(each.get_future());
            const bool abandons = sim::choose(2) == 0;
            sim::thread one([&] { sources[0].set_value(1); });
            sim::thread other([&] { abandons ? void(sources[1] = {}) : void(sources[1].set_value(2)); });
            future<std::vector<int>> all = when_all(std::move(inputs));
            const bool cancelled = sim::choose(2) == 0 && all.cancel();
            all.wait();
            sim::check(abandons || cancelled ? all.status() == task_status::cancelled : all.get() == std::vector{1, 2});
            one.join();
            other.join();
        },
        {.preemptions = 2});
}

TEST(Joining, CompetingTakersGetOneFutureEach) {
    explore_well(
        [] {
            std::array<promise<int>, 2> sources;
            completion_queue<int> done(inline_executor{});
            for (promise<int>& each : sources) done.add(each.get_future());
            std::array<int, 2> taken = {};
            sim::thread one([&] { taken[0] = done.take().get(); });
            sim::thread other([&] { taken[1] = done.take().get(); });
            sources[0].set_value(1);
            sources[1].set_value(2);
            one.join();
            other.join();
            sim::check(taken[0] + taken[1] == 3 && done.empty());
        },
        {.preemptions = 2});
}

TEST(Joining, OrderedMapsReaderAndWorkerRunEachItemOnceAndNoneOutlivesIt) {
    explore_well(
        [] {
            const thread_pool pool({.core_threads = 1});
            const int wanted = sim::choose(2) == 0 ? 1 : 3;
            std::array<int, 3> started = {};
            std::array<int, 3> ended = {};
            const auto visit = [&](std::size_t item) {
                sim::check(++started.at(item) == 1);
                sim::yield();
                ++ended.at(item);
                return static_cast<int>(item);
            };
            int read = 0;
            for (const int result : ordered_map(pool, std::array<std::size_t, 3>{0, 1, 2}, visit, {.window = 2})) {
                sim::check(result == read);
                if (++read == wanted) break;
            }
            const std::array<int, 3> ended_in_time = ended;
            sim::settle();
            sim::check(read == wanted && started == ended_in_time);
        },
        {.preemptions = 2});
}

TEST(Joining, OrderedMapsReaderGetsAResultThoughTheNextItemRunsInlineBehindIt) {
    explore_well(
        [] {
            promise<int> first;
            future<int> first_result = first.get_future();
            sim_gate first_was_read;
            const auto fetch = [&](int item) -> future<int> {
                if (item == 0) return std::move(first_result);
                first_was_read.wait();
                return inline_executor().submit([item] { return item; });
            };
            const limited one_at_a_time(inline_executor(), 1);
            sim::thread other("S", [&] {
                sim::sleep_for(1s);
                first.set_value(0);
            });
            int read = 0;
            const std::array items = {0, 1, 2};
            for (const int result : ordered_map(one_at_a_time, items, fetch, {.window = 3})) {
                sim::check(result == read++);
                first_was_read.open();
            }
            other.join();
            sim::check(read == 3);
        },
        {.timeouts = sim::timeouts::when_blocked});
}

TEST(Joining, OrderedMapsReaderThatWakesForTheNewestItemStillGetsTheSlowOne) {
    explore_well([] {
        const thread_pool pool({.core_threads = 2});
        sim_gate newest_ended;
        const auto visit = [&](int item) {
            item == 0 ? newest_ended.wait() : newest_ended.open();
            return item;
        };
        int read = 0;
        for (const int result : ordered_map(pool, std::array{0, 1, 2}, visit, {.window = 2}))
            sim::check(result == read++);
        sim::check(read == 3);
    });
}

TEST(Watching, WorkersShowsTheRunningTaskWhileAWorkerComesAndGoes) {
    explore_well(
        [] {
            sim_gate entered;
            sim_gate seen;
            thread_pool pool({.core_threads = 1});
            const pool_handle view(pool);
            sim::thread watcher([&] {
                for (const worker_info& worker : view.workers()) {
                    sim::check(worker.busy == (worker.serial != 0));
                    sim::check(std::string_view(worker.label) == (worker.busy ? "held" : ""));
                }
            });
            pool.execute(job([&] { entered.open(), seen.wait(); }), {.label = "held"});
            entered.wait();
            const std::vector<worker_info> during = view.workers();
            sim::check(during.size() == 1 && during[0].busy && std::string_view(during[0].label) == "held");
            seen.open();
            pool.close();
            sim::check(view.workers().empty());
            watcher.join();
        },
        {.preemptions = 2});
}

/// Counts the tasks that it hears of by their labels, which are "0", "1" and "2".
class label_counter final : public detail::task_observer {
public:
    explicit label_counter(std::array<int, 3>& heard) : heard_(heard) {}
    ~label_counter() override { sim::check(locks_held() == 0, "an observer is destroyed under no lock"); }

    void on_task(const detail::task_slice& slice) noexcept override {
        sim::check(locks_held() == 0, "an observer is called under no lock");
        sim::yield();
        ++heard_.at(static_cast<std::size_t>(*slice.label - '0'));
    }

private:
    std::array<int, 3>& heard_;
};

TEST(Watching, AnObserverSetAndUnsetUnderARunningWorkerHearsOfEachTaskInBetween) {
    explore_well(
        [] {
            std::array<int, 3> heard = {};
            thread_pool pool({.core_threads = 1});
            const job step = [] { sim::yield(); };
            pool.execute(step, {.label = "0"});
            detail::pool_access::set_observer(detail::core_of(pool), std::make_shared<label_counter>(heard));
            pool.submit(step, {.label = "1"}).wait();
            sim::check(heard[1] == 1, "it hears of a task before its future is ready");
            pool.execute(step, {.label = "2"});
            detail::pool_access::set_observer(detail::core_of(pool), nullptr);
            pool.close();
            sim::check(heard[0] <= 1 && heard[1] == 1 && heard[2] <= 1);
        },
        {.preemptions = 2});
}

}  // namespace
}  // namespace weir::test::waiter_explorations
