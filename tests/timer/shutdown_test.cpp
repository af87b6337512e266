#include "support/flaky_factory.hpp"
#include "timer/fixture.hpp"

#include <atomic>
#include <optional>
#include <string>
#include <system_error>
#include <thread>

namespace weir::test {
namespace {

using SchedulerShutdown = on_manual_clock;

TEST_F(SchedulerShutdown, IsImmediateWithATimerAnHourAway) {
    scheduler real = scheduled_pool(1);
    future<int> far = real.schedule_after(1h, seven);
    future<void> nap = real.sleep_for(1h);
    const periodic beat = real.schedule_at_fixed_rate(1h, 1h, nothing);
    EXPECT_FALSE(real.await_termination(0s));
    real.shutdown();
    EXPECT_TRUE(far.ready() && nap.ready() && beat.done());
    EXPECT_EQ(cancellation_of(far), cancel_reason::shut_down);
    EXPECT_EQ(cancellation_of(nap), cancel_reason::shut_down);
    EXPECT_TRUE(real.await_termination(patience));
    EXPECT_EQ(real.pool().state(), run_state::terminated);
}

TEST_F(SchedulerShutdown, WhatIsAlreadyDueStillRuns) {
    std::atomic<int> ran = 0;
    {
        const scheduler real = scheduled_pool(1);
        for (int i = 0; i < 200; ++i) real.schedule_after(0s, job([&] { ++ran; }));
    }
    EXPECT_EQ(ran, 200);

    timers.schedule_after(0s, stamp());
    timers.close();
    EXPECT_EQ(ran_at, times{0});
}

TEST_F(SchedulerShutdown, RefusesEveryKindOfTimerAfterwards) {
    manual_executor manual;
    future<int> source = manual.submit(seven);
    capture_probe probe;
    EXPECT_FALSE(timers.is_shut_down());
    timers.shutdown();
    timers.shutdown();
    EXPECT_TRUE(timers.is_shut_down());
    const auto held = [&] { return job([token = probe.token()] {}); };
    for (const job& attempt : std::vector<job>{
             [&] { timers.schedule_after(0s, held()); },
             [&] { timers.schedule_at(timers.now(), held()); },
             [&] { timers.schedule_at_fixed_rate(0s, 1s, held()).detach(); },
             [&] { timers.schedule_with_fixed_delay(0s, 1s, held()).detach(); },
             [&] { timers.retry(held()); },
             [&] { static_cast<void>(timers.sleep_for(1s)); },
             [&] { static_cast<void>(timers.with_timeout(std::move(source), 1s)); },
         }) {
        EXPECT_EQ(rejection_of(attempt), reject_reason::shut_down);
    }
    EXPECT_EQ(probe.alive(), 0);
    manual.run_all();
    EXPECT_EQ(source.get(), 7);
}

TEST_F(SchedulerShutdown, LeavesAnExecutorThatItDoesNotOwnOpen) {
    thread_pool pool = fixed_pool(1);
    scheduler borrowing(pool);
    EXPECT_EQ(borrowing.get_executor(), pool.get_executor());
    EXPECT_THROW(static_cast<void>(borrowing.pool()), std::logic_error);
    EXPECT_TRUE(borrowing.shutdown_now().empty());
    borrowing.close();
    EXPECT_EQ(pool.submit(seven).get(), 7);
}

TEST_F(SchedulerShutdown, RunPendingKeepsOneShotsAndEndsPeriodicTasks) {
    scheduler java(fixed_pool(1), {.clock = &clock, .run_pending_on_shutdown = true});
    future<int> late = java.schedule_after(2s, seven);
    future<int> never = java.schedule_after(for_ever, seven);
    const periodic beat = java.schedule_at_fixed_rate(1s, 1s, nothing);
    java.shutdown();
    EXPECT_TRUE(beat.done());
    EXPECT_EQ(cancellation_of(never), cancel_reason::shut_down);
    EXPECT_FALSE(java.await_termination(0s));
    EXPECT_EQ(java.pool().state(), run_state::running);
    clock.advance(2s);
    EXPECT_EQ(late.get(), 7);
    EXPECT_TRUE(java.await_termination(patience));
}

TEST_F(SchedulerShutdown, ItsExecutorAcceptsUntilThatIsShutDownItself) {
    thread_pool pool = fixed_pool(1);
    scheduler borrowing(pool);
    borrowing.shutdown();
    EXPECT_EQ(borrowing.get_executor().submit(seven).get(), 7);

    scheduler owning(fixed_pool(1), {.clock = &clock, .run_pending_on_shutdown = true});
    owning.schedule_after(1s, nothing);
    owning.shutdown();
    EXPECT_EQ(owning.get_executor().submit(seven).get(), 7);
    clock.advance(1s);
    EXPECT_EQ(rejection_of([&] { return owning.get_executor().submit(seven); }), reject_reason::shut_down);
}

TEST_F(SchedulerShutdown, WithRunPendingTheDestructorWaitsForTheLastTimer) {
    future<int> late = scheduler(fixed_pool(1), {.run_pending_on_shutdown = true}).schedule_after(10ms, seven);
    ASSERT_TRUE(late.ready());
    EXPECT_EQ(late.get(), 7);

    future<int> stuck =
        scheduler(fixed_pool(1), {.clock = &clock, .run_pending_on_shutdown = true}).schedule_after(10ms, seven);
    EXPECT_EQ(cancellation_of(stuck), cancel_reason::shut_down);
}

TEST_F(SchedulerShutdown, CancellingTheLastKeptTimerTerminates) {
    scheduler java(fixed_pool(1), {.run_pending_on_shutdown = true});
    const future<int> far = java.schedule_after(1h, seven);
    java.shutdown();
    EXPECT_FALSE(java.await_termination(1ms));
    far.cancel();
    EXPECT_TRUE(java.await_termination(patience));
}

TEST_F(SchedulerShutdown, DoesNotDisturbARunInProgressButShutdownNowDoes) {
    scheduler java(fixed_pool(1), {.clock = &clock, .run_pending_on_shutdown = true});
    std::atomic<bool> started = false;
    const job sleeper = [&] {
        started = true;
        EXPECT_FALSE(this_task::sleep_for(patience));
    };
    const periodic beat = java.schedule_at_fixed_rate(0s, 1s, sleeper);
    future<int> far = java.schedule_after(1h, seven);
    clock.advance(1ms);
    ASSERT_TRUE(eventually([&] { return started.load(); }));
    java.shutdown();
    EXPECT_FALSE(beat.wait_for(a_moment));
    java.shutdown_now();
    EXPECT_EQ(cancellation_of(far), cancel_reason::shut_down);
    EXPECT_TRUE(java.await_termination(patience));
    EXPECT_EQ(beat.runs(), 1U);
}

TEST_F(SchedulerShutdown, ShutdownNowHandsBackWhatItsPoolHadQueued) {
    scheduler own(fixed_pool(1), {.clock = &clock});
    gate hold;
    hold.occupy(own.pool());
    future<int> queued = own.schedule_after(1s, seven);
    clock.advance(1s);
    std::vector<task> unrun = own.shutdown_now();
    ASSERT_EQ(unrun.size(), 1U);
    unrun[0]();
    EXPECT_EQ(queued.get(), 7);
}

TEST_F(SchedulerShutdown, TheDestructorWaitsForADetachedRunOnAPoolThatItDoesNotOwn) {
    thread_pool pool = fixed_pool(1);
    std::atomic<bool> started = false;
    std::atomic<bool> left = false;
    {
        const scheduler borrowing(pool);
        const job work = [&] {
            started = true;
            std::this_thread::sleep_for(a_moment);
            left = true;
        };
        borrowing.schedule_at_fixed_rate(0s, 1h, work).detach();
        ASSERT_TRUE(eventually([&] { return started.load(); }));
    }
    EXPECT_TRUE(left);
}

TEST_F(SchedulerShutdown, AfterDetachTheDestructorLeavesAStuckTaskBehind) {
    gate hold;
    periodic stuck;
    {
        scheduler own = scheduled_pool(1);
        stuck = own.schedule_at_fixed_rate(0s, 1h, job(hold.blocker()));
        EXPECT_TRUE(hold.await_arrivals(1));
        own.detach();
    }
    EXPECT_FALSE(stuck.done());
    hold.open();
}

TEST_F(SchedulerShutdown, CloseFromItsOwnTaskThrowsAndChangesNothing) {
    scheduler own = scheduled_pool(1);
    future<void> closing = own.schedule_after(0s, job([&] { own.close(); }));
    EXPECT_EQ(thrown_by<std::system_error>([&] { closing.get(); })->code(), std::errc::resource_deadlock_would_occur);
    EXPECT_FALSE(own.is_shut_down());
}

TEST_F(SchedulerShutdown, MovingKeepsTheTimersAndAssigningEndsTheOldOnes) {
    scheduler other(inline_executor{}, {.clock = &clock});
    future<int> replaced = other.schedule_after(1s, seven);
    future<int> kept = timers.schedule_after(1s, seven);
    other = std::move(timers);
    clock.advance(1s);
    EXPECT_EQ(cancellation_of(replaced), cancel_reason::shut_down);
    EXPECT_EQ(kept.get(), 7);
    EXPECT_TRUE(contains(message_thrown_by<std::logic_error>([&] { timers.schedule_after(1s, seven); }), "moved from"));
}

TEST(ScheduledPool, ItsPoolTakesAFactoryAndStaysWithinReach) {
    const flaky_factory threads;
    const scheduler own = scheduled_pool(2, "jobs", threads.factory());
    EXPECT_EQ(own.schedule_after(1ms, [] { return std::string(this_task::thread_name()); }).get(), "jobs-1");
    EXPECT_EQ(threads.calls(), 1U);
    own.pool().reconfigure({.core_threads = 3, .max_threads = 3});
    own.pool().wait_idle();
    EXPECT_EQ(own.pool().options().core_threads, 3U);
    EXPECT_EQ(own.pool().stats().completed, 1U);
    EXPECT_EQ(scheduled_pool(1, threads.factory()).schedule_after(0s, seven).get(), 7);
    EXPECT_EQ(threads.calls(), 2U);
    EXPECT_THROW(static_cast<void>(scheduled_pool(0)), std::invalid_argument);
}

TEST(ScheduledPool, TimersOutliveWorkersThatTimeOut) {
    const scheduler own(thread_pool({.core_threads = 0, .max_threads = 1, .keep_alive = 1ms}));
    for (int round = 0; round < 2; ++round) {
        EXPECT_EQ(own.schedule_after(5ms, seven).get(), 7);
        EXPECT_TRUE(eventually([&] { return own.pool().stats().threads == 0; }));
    }
}

}  // namespace
}  // namespace weir::test
