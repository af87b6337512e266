// The timer thread, and schedulers in a process that exits or forks.
#include "support/flaky_factory.hpp"
#include "support/process.hpp"
#include "support/thread_exit.hpp"
#include "sys/platform.hpp"
#include "timer/fixture.hpp"

#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <thread>

namespace weir::test {
namespace {

/// Over the inline executor, a task runs on the timer thread.
std::int64_t timer_thread_of(const scheduler& timers) {
    return timers.schedule_after(0s, std::function(detail::sys::thread_id)).get();
}

/// ThreadSanitizer starts a thread of its own with the first one.
std::size_t settled_thread_count() {
#ifndef _WIN32
    std::int64_t id = 0;
    std::thread([&] { id = gettid(); }).join();
    EXPECT_TRUE(eventually([&] { return access(("/proc/self/task/" + std::to_string(id)).c_str(), F_OK) != 0; }));
#endif
    return thread_count();
}

TEST(TimerThread, StartsOnFirstUseAndIsJoinedByTheDestructor) {
    const std::size_t before = settled_thread_count();
    capture_probe probe;
    {
        const scheduler timers(inline_executor{}, {.name = "heartbeats-of-the-service"});
        EXPECT_LE(thread_count(), before);
#if defined(__linux__) && !defined(WEIR_TEST_PORTABLE)
        EXPECT_EQ(thread_field(timer_thread_of(timers), "Name"), "heartbeat-timer");
#endif
        timers.schedule_after(0s, job([&] { keep_until_thread_exit(probe.token()); })).get();
        EXPECT_EQ(probe.alive(), 1);
    }
    EXPECT_EQ(probe.alive(), 0);
}

TEST(TimerThread, NoTimerFiresEarly) {
    const scheduler timers(inline_executor{});
    std::vector<future<void>> all;
    for (int i = 0; i < 300; ++i) {
        const auto due = timers.now() + (i * 37 % 300) * 100us;
        all.push_back(timers.schedule_at(due, job([due] { EXPECT_GE(std::chrono::steady_clock::now(), due); })));
    }
    const auto wall = std::chrono::system_clock::now() + 5ms;
    all.push_back(timers.schedule_at(wall, job([wall] { EXPECT_GE(std::chrono::system_clock::now(), wall); })));
    for (future<void>& each : all) each.get();
}

TEST(TimerThread, AnEarlierTimerWakesIt) {
    const scheduler timers(inline_executor{});
    timers.schedule_after(1h, nothing);
    const std::int64_t id = timer_thread_of(timers);
    ASSERT_TRUE(eventually([&] { return is_asleep(id); }));
    EXPECT_EQ(timers.schedule_after(1ms, seven).get_for(patience), 7);
}

#ifndef _WIN32  // Wine does not count context switches
TEST(TimerThread, SleepsThroughIdleTimeAndThroughTimeoutsThatAreCancelled) {
    const scheduler timers(inline_executor{});
    const std::int64_t id = timer_thread_of(timers);
    ASSERT_TRUE(eventually([&] { return is_asleep(id); }));
    timers.schedule_after(1h, nothing).cancel();
    ASSERT_TRUE(eventually([&] { return is_asleep(id); }));
    std::this_thread::sleep_for(a_moment);  // the kernel marks a thread as asleep just before it counts the switch
    const std::size_t before = context_switches(id);
    for (int i = 0; i < 1000; ++i) timers.schedule_after(1h, nothing).cancel();
    timers.schedule_after(for_ever, nothing);
    std::this_thread::sleep_for(10 * a_moment);
    EXPECT_EQ(context_switches(id), before);
}
#endif

#if defined(__linux__) && !defined(WEIR_TEST_PORTABLE)
TEST(TimerThread, HasTheSignalMaskOfItsMakerAndItsOptionsWhoeverStartsIt) {
    const scheduler timers(inline_executor{}, {.thread_attributes = {.blocked_signals = {SIGTERM}}});
    std::thread([&] {
        sigset_t mask;
        sigemptyset(&mask);
        sigaddset(&mask, SIGUSR1);
        pthread_sigmask(SIG_BLOCK, &mask, nullptr);
        const auto blocked = std::stoull(thread_field(timer_thread_of(timers), "SigBlk"), nullptr, 16);
        EXPECT_NE(blocked & (1U << (SIGTERM - 1)), 0U);
        EXPECT_EQ(blocked & (1U << (SIGUSR1 - 1)), 0U);
    }).join();
    EXPECT_THROW(scheduler(inline_executor{}, {.thread_attributes = {.blocked_signals = {-1}}}), std::invalid_argument);
}
#endif

TEST(TimerThread, TimersFromManyThreadsEachMeetOneFate) {
    std::atomic<int> ran = 0;
    std::atomic<int> cancelled = 0;
    {
        const scheduler timers(fixed_pool(2), {.run_pending_on_shutdown = true});
        const job client = [&] {
            for (int i = 0; i < 1500; ++i) {
                const future<void> late = timers.schedule_after((i % 5) * 10us, job([&] { ++ran; }));
                if (i % 2 == 0 && late.cancel_if_pending()) ++cancelled;
                if (i % 10 == 0) static_cast<void>(timers.schedule_at_fixed_rate(0s, 10us, nothing).wait_for(20us));
            }
        };
        const std::jthread first(client), second(client), third(client);
    }
    EXPECT_EQ(ran + cancelled, 4500);
}

TEST(SchedulerLifetime, HundredsInALoopLeaveNoThread) {
    const std::size_t before = settled_thread_count();
    for (int i = 0; i < 200; ++i) ASSERT_EQ(scheduled_pool(1).schedule_after(0s, seven).get(), 7);
    EXPECT_TRUE(eventually([&] { return thread_count() <= before; }));
}

TEST(SchedulerLifetime, ATaskMayDropTheLastReferenceToItsScheduler) {
    thread_pool pool = fixed_pool(1);
    pool.prestart_all_core_threads();
    const std::size_t before = settled_thread_count();
    const std::vector<std::function<scheduler()>> kinds = {
        [] { return scheduled_pool(1); }, [&] { return scheduler(pool); }, [] { return scheduler(inline_executor{}); }};
    for (const auto& make : kinds) {
        for (const bool repeating : {false, true}) {
            gate hold;
            auto timers = std::make_shared<scheduler>(make());
            job last_owner = [timers, wait = hold.blocker()]() mutable {
                wait();
                timers.reset();
            };
            if (repeating) {
                timers->schedule_at_fixed_rate(0s, 1h, std::move(last_owner)).detach();
            } else {
                timers->schedule_after(0s, std::move(last_owner));
            }
            future<int> due = timers->schedule_after(0s, seven);
            future<int> far = timers->schedule_after(1h, seven);
            timers.reset();
            hold.open();
            EXPECT_EQ(due.get(), 7);
            EXPECT_EQ(cancellation_of(far), cancel_reason::shut_down);
            pool.wait_idle();
            EXPECT_TRUE(eventually([&] { return thread_count() <= before; }));
        }
    }
}

class SchedulerDeathTest : public testing::Test {
protected:
    SchedulerDeathTest() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

TEST_F(SchedulerDeathTest, AStaticSchedulerRunsWhatIsDueAndLetsTheProcessExit) {
    const auto program = [] {
        static const scheduler timers = scheduled_pool(1);
        static const periodic beat = timers.schedule_at_fixed_rate(0s, 1ms, nothing);
        timers.schedule_after(1h, job(std::abort));
        timers.schedule_after(0s, job([] { std::fputs("the due task ran", stderr); }));
        std::exit(0);
    };
    EXPECT_EXIT(program(), testing::ExitedWithCode(0), "the due task ran");
}

TEST_F(SchedulerDeathTest, ATaskMayCallExitWhileAStaticSchedulerExists) {
    const auto program = [] {
        static const scheduler timers = scheduled_pool(1);
        const gate hold;
        static const periodic beat = timers.schedule_at_fixed_rate(0s, 1ms, job([wait = hold.blocker()] {
                                                                       wait();
                                                                       std::exit(3);
                                                                   }));
        hold.open();
        std::this_thread::sleep_for(patience);
    };
    EXPECT_EXIT(program(), testing::ExitedWithCode(3), "");
}

void exit_with_three(const error_report& /*report*/) {
    std::exit(3);
}

void use_a_static_scheduler(const pool_options& for_pool, const scheduler_options& options) {
    static const scheduler timers(thread_pool(for_pool), options);
    timers.schedule_after(0s, nothing);
    std::this_thread::sleep_for(patience);
    std::abort();
}

TEST_F(SchedulerDeathTest, ItsPoolsFactoryOrOnErrorMayCallExit) {
    const pool_options exiting = {.thread_factory = [](const thread_info&, task) -> thread { std::exit(3); }};
    EXPECT_EXIT(use_a_static_scheduler(exiting, {}), testing::ExitedWithCode(3), "");

    const flaky_factory threads;
    threads.refuse();
    const pool_options failing = {.thread_factory = threads.factory(), .on_error = exit_with_three};
    EXPECT_EXIT(use_a_static_scheduler(failing, {}), testing::ExitedWithCode(3), "");
}

#ifndef _WIN32  // which refuses such a CPU when the scheduler is made
TEST_F(SchedulerDeathTest, OnErrorMayCallExitWhenTheTimerThreadIsRefusedAnAttribute) {
    scheduler_options options = {.on_error = exit_with_three};
    options.thread_attributes.affinity = {8000};
    EXPECT_EXIT(use_a_static_scheduler({}, options), testing::ExitedWithCode(3), "");
}
#endif

#ifndef _WIN32
TEST(SchedulerLifetime, AForkedChildGetsAClearErrorAndDoesNotHang) {
    auto timers = std::make_unique<scheduler>(scheduled_pool(1));
    gate hold;
    auto running = std::make_unique<periodic>(timers->schedule_at_fixed_rate(0s, 1h, job(hold.blocker())));
    future<int> far = timers->schedule_after(1h, seven);
    EXPECT_TRUE(hold.await_arrivals(1));
    const pid_t child = fork();
    if (child == 0) {
        alarm(patience.count());
        const bool clear =
            contains(message_thrown_by<std::logic_error>([&] { timers->schedule_after(0s, seven); }), "fork()") &&
            contains(message_thrown_by<std::logic_error>([&] { running->wait(); }), "fork()") && far.cancel();
        running.reset();
        timers.reset();
        _exit(clear ? 0 : 1);
    }
    int status = -1;
    EXPECT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
    hold.open();
    EXPECT_EQ(timers->schedule_after(0s, seven).get(), 7);
}
#endif

}  // namespace
}  // namespace weir::test
