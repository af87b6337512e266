// Memory: how much is held, and what happens when there is none. And threads that cannot start.
#include "support/allocations.hpp"
#include "support/flaky_factory.hpp"
#include "timer/fixture.hpp"

#include <weir/task_local.hpp>

#include <array>
#include <new>
#include <thread>

namespace weir::test {
namespace {

using SchedulerFault = on_manual_clock;

TEST_F(SchedulerFault, APendingTimerTakesUnderTwoHundredBytesAndCancellingGivesThemBack) {
    constexpr std::size_t count = 50'000;
    constexpr std::size_t malloc_overhead = 16;
    std::vector<future<void>> pending;
    pending.reserve(count);
    const std::size_t before = allocated_bytes();
    for (std::size_t i = 0; i < count; ++i)
        pending.push_back(timers.schedule_after(1h, [this, i] { clock.jump(i * 1s); }));
    const std::size_t full = allocated_bytes() - before;
    EXPECT_LE(full / count + malloc_overhead, 200U);

    for (const future<void>& each : pending) each.cancel();
    pending.clear();
    const std::size_t kept_for_reuse = allocated_bytes();
    EXPECT_LT(kept_for_reuse, before + full / 4);
    for (std::size_t i = 0; i < count; ++i) timers.schedule_after(1h, [this, i] { clock.jump(i * 1s); }).cancel();
    EXPECT_LE(allocated_bytes(), kept_for_reuse);
}

/// Uses up the calling thread's recycled blocks, so that each of weir's allocations reaches `operator new`.
class no_spare_blocks {
public:
    no_spare_blocks() {
        held_.reserve(100'000);
        for (std::size_t size = 16; size <= 256; size += 16) {
            for (std::size_t before = allocation_count(); allocation_count() == before;) {
                held_.emplace_back(detail::sys::allocate_block(size), size);
            }
        }
    }
    no_spare_blocks(const no_spare_blocks&) = delete;
    ~no_spare_blocks() {
        for (const auto& [block, size] : held_) ::operator delete(block);
    }

private:
    std::vector<std::pair<void*, std::size_t>> held_;
};

TEST_F(SchedulerFault, WhicheverAllocationFailsEveryFutureCompletesAndTheSchedulerGoesOn) {
    const task_local<int> request;
    const auto scope = request.set(1);
    for (const bool and_later : {false, true}) {
        for (std::size_t nth = 1;; ++nth) {
            manual_executor manual;
            const scheduler subject(manual, {.clock = &clock, .on_error = [](const error_report&) {}});
            capture_probe probe;
            std::array<future<void>, 5> futures;
            periodic beat;
            bool happened = false;
            {
                const job held = [token = probe.token()] {};
                const std::array<job, 6> steps = {
                    [&] { futures[0] = subject.schedule_after(1s, held, {.priority = 1}); },
                    [&] { futures[1] = subject.sleep_for(1s); },
                    [&] { futures[2] = subject.with_timeout(subject.sleep_for(2s), 1s); },
                    [&] { futures[3] = subject.retry(throws_boom, {.retry_if = [](const auto&) { return true; }}); },
                    [&] {
                        futures[4] = subject.retry([&] { return subject.with_timeout(subject.sleep_for(2s), 1s); },
                                                   {.attempts = 2, .retry_if = [](const auto&) { return true; }});
                    },
                    [&] { beat = subject.schedule_at_fixed_rate(1s, 1s, held, {.label = "beat"}); }};
                const no_spare_blocks bare;
                const failing_allocation fault(nth, and_later);
                for (const job& step : steps) thrown_by<std::bad_alloc>(step);
                for (int second = 0; second < 6; ++second) {
                    clock.advance(1s);
                    manual.run_all();
                }
                happened = fault.happened();
            }
            SCOPED_TRACE(nth);
            for (future<void>& each : futures) {
                ASSERT_TRUE(!each.valid() || each.ready());
                thrown_by<std::exception>([&] { each.get(); });
            }
            ASSERT_TRUE(!beat.valid() || beat.runs() + beat.missed() == 6);
            beat = {};
            ASSERT_EQ(probe.alive(), 0);
            future<int> afterwards = subject.schedule_after(1s, seven);
            clock.advance(1s);
            manual.run_all();
            ASSERT_EQ(afterwards.get(), 7);
            ASSERT_EQ(subject.pending(), 0U);
            if (!happened) {
                EXPECT_GT(nth, 15U);
                break;
            }
        }
    }
}

TEST_F(SchedulerFault, WhicheverAllocationFailsInStartingUpTheCallerGetsTheErrorAndCanTryAgain) {
    for (std::size_t nth = 1;; ++nth) {
        std::optional<scheduler> subject;
        bool threw = true;
        bool happened = false;
        {
            const failing_allocation fault(nth);
            try {
                subject.emplace(scheduled_pool(1));
                subject->schedule_after(1h, seven);
                threw = false;
            } catch (const std::bad_alloc&) {
            } catch (const rejected_error& error) {
                EXPECT_EQ(error.reason(), reject_reason::no_thread);
            }
            happened = fault.happened();
        }
        if (subject) {
            ASSERT_EQ(subject->pending(), threw ? 0U : 1U) << nth;
            ASSERT_EQ(subject->schedule_after(0s, seven).get(), 7) << nth;
        }
        if (!happened) break;
    }
}

TEST_F(SchedulerFault, ACallableWhoseCopyThrowsLeavesNoTimer) {
    struct fragile {
        fragile() = default;
        fragile(const fragile& /*other*/) { throws_boom(); }
        void operator()() const {}
    };
    const fragile work;
    EXPECT_THROW(timers.schedule_after(1s, work), std::runtime_error);
    EXPECT_THROW(timers.schedule_at_fixed_rate(1s, 1s, work).detach(), std::runtime_error);
    EXPECT_THROW(timers.retry(work), std::runtime_error);
    EXPECT_EQ(timers.pending(), 0U);
}

#ifndef WEIR_TEST_PORTABLE  // which has no stack sizes
TEST_F(SchedulerFault, IfTheTimerThreadCannotStartTheTimerIsRejected) {
    const scheduler threadless(
        inline_executor{}, {.thread_attributes = {.stack_size = std::size_t{1} << 60U}, .on_error = errors.handler()});
    capture_probe probe;
    EXPECT_EQ(rejection_of([&] { threadless.schedule_after(0s, job([token = probe.token()] {})); }),
              reject_reason::no_thread);
    EXPECT_EQ(rejection_of([&] { return threadless.schedule_at_fixed_rate(0s, 1s, nothing); }),
              reject_reason::no_thread);
    EXPECT_EQ(probe.alive(), 0);
    EXPECT_EQ(threadless.pending(), 0U);
    EXPECT_EQ(errors.count(error_kind::thread_start_failed), 2U);
}
#endif

TEST_F(SchedulerFault, IfNoWorkerCanStartTheTimerFailsAndTheNextOneRuns) {
    const flaky_factory threads;
    const scheduler own(
        thread_pool({.core_threads = 1, .thread_factory = threads.factory(), .on_error = errors.handler()}));
    threads.refuse();
    EXPECT_EQ(rejection_of([&] { own.schedule_after(0s, seven).get(); }), reject_reason::no_thread);
    threads.allow();
    EXPECT_EQ(own.schedule_after(0s, seven).get(), 7);
}

}  // namespace
}  // namespace weir::test
