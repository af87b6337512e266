#include "timer/fixture.hpp"

#include <weir/task_local.hpp>

#include <algorithm>
#include <limits>
#include <memory>
#include <random>
#include <string>
#include <utility>

namespace weir::test {
namespace {

using OneShot = on_manual_clock;

TEST_F(OneShot, FiresAtItsDeadlineAndNotANanosecondBefore) {
    future<int> late = timers.schedule_after(2s, seven);
    clock.advance(2s - 1ns);
    EXPECT_EQ(late.status(), task_status::pending);
    EXPECT_EQ(timers.pending(), 1U);
    clock.advance(1ns);
    ASSERT_TRUE(late.ready());
    EXPECT_EQ(late.get(), 7);
    EXPECT_EQ(timers.pending(), 0U);
}

TEST_F(OneShot, FiresAtATime) {
    timers.schedule_at(timers.now() + 30ms, stamp());
    timers.schedule_at(std::chrono::time_point_cast<std::chrono::seconds>(timers.now()) + 1s, stamp());
    clock.advance(1h);
    EXPECT_EQ(ran_at, (times{30, 1000}));
}

TEST_F(OneShot, ZeroNegativeAndPastMeanNowInTheOrderSet) {
    clock.advance(1s);
    journal<int> order;
    timers.schedule_after(0s, job(order.adds(1)));
    timers.schedule_after(-1s, job(order.adds(2)));
    timers.schedule_after(std::chrono::hours::min(), job(order.adds(3)));
    timers.schedule_at(scheduler::time_point::min(), job(order.adds(4)));
    timers.schedule_at(std::chrono::system_clock::time_point::min(), job(order.adds(5)));
    clock.advance(0s);
    EXPECT_EQ(order.entries(), (std::vector{1, 2, 3, 4, 5}));
}

TEST_F(OneShot, AHugeDelayMeansNeverAndDisturbsNoOtherTimer) {
    clock.advance(1s);
    timers.schedule_after(1s, stamp());
    timers.schedule_after(for_ever, stamp());
    timers.schedule_after(duration::max() - 1ns, stamp());
    timers.schedule_after(std::chrono::duration<double>(std::numeric_limits<double>::infinity()), stamp());
    timers.schedule_at(scheduler::time_point::max(), stamp());
    timers.schedule_at(std::chrono::system_clock::time_point::max(), stamp());
    timers.schedule_after(2s, stamp());
    clock.advance(for_ever);
    clock.advance(for_ever);
    EXPECT_EQ(ran_at, (times{2000, 3000}));
    EXPECT_EQ(timers.pending(), 5U);
}

/// A wall clock that the test sets.
struct wall_clock {
    using duration = std::chrono::nanoseconds;
    using time_point = std::chrono::time_point<wall_clock, duration>;
    static time_point now() { return std::exchange(reading, reading + drift); }
    static inline time_point reading;
    static inline duration drift;  // after each reading
};

TEST_F(OneShot, SettingTheWallClockMovesNoTimer) {
    wall_clock::reading = wall_clock::time_point(1000h);
    const auto alarm = wall_clock::now() + 10s;
    timers.schedule_at(alarm, stamp());
    wall_clock::reading -= 1min;
    timers.schedule_at(alarm, stamp());
    clock.advance(1h);
    EXPECT_EQ(ran_at, (times{10'000, 70'000}));
}

TEST_F(OneShot, SettingTheWallClockBackProlongsNoWait) {
    const future<int> late = timers.schedule_after(1s, seven);
    wall_clock::reading = wall_clock::time_point(1000h);
    wall_clock::drift = -1h;
    EXPECT_EQ(late.wait_until(wall_clock::reading + 1ms), std::future_status::timeout);
    EXPECT_LT(wall_clock::reading, wall_clock::time_point(1000h));
    wall_clock::drift = {};
}

TEST_F(OneShot, EqualWallClockTimesFireInTheOrderSetDespiteNoiseInReadingThatClock) {
    const wall_clock::time_point start(1000h);
    journal<int> order;
    for (const int noise : {3, 0, 2, 1}) {
        wall_clock::reading = start - noise * 1us;
        timers.schedule_at(start + 1s, job(order.adds(noise)));
    }
    clock.advance(1s - 1ns);
    EXPECT_EQ(order.size(), 0U);
    clock.advance(1ms);
    EXPECT_EQ(order.entries(), (std::vector{3, 0, 2, 1}));
}

TEST_F(OneShot, CancelTakesTheTimerOutAndDestroysItsCapturesAtOnce) {
    capture_probe probe;
    future<void> late = timers.schedule_after(1s, job([token = probe.token(), note = stamp()] { note(); }));
    EXPECT_TRUE(late.cancel());
    EXPECT_EQ(probe.alive(), 0);
    EXPECT_EQ(timers.pending(), 0U);
    EXPECT_FALSE(late.cancel());
    clock.advance(1h);
    EXPECT_EQ(ran_at, times{});
    EXPECT_EQ(cancellation_of(late), cancel_reason::requested);
}

TEST_F(OneShot, CancelReachesATaskInTheExecutorsQueue) {
    manual_executor manual;
    const scheduler queued(manual, {.clock = &clock});
    const future<void> late = queued.schedule_after(1s, stamp());
    clock.advance(1s);
    EXPECT_EQ(manual.pending(), 1U);
    EXPECT_TRUE(late.cancel_if_pending());
    manual.run_all();
    EXPECT_EQ(ran_at, times{});
}

TEST_F(OneShot, AnExceptionGoesToTheFutureOrElseToOnError) {
    future<void> read = timers.schedule_after(1s, throws_boom);
    timers.schedule_after(1s, throws_boom, {.label = "unread"});
    clock.advance(1s);
    EXPECT_EQ(message_thrown_by<std::runtime_error>([&] { read.get(); }), "boom");
    ASSERT_EQ(errors.size(), 1U);
    EXPECT_EQ(errors.reports()[0].kind, error_kind::unread_failure);
    EXPECT_STREQ(errors.reports()[0].label, "unread");
}

TEST_F(OneShot, TakesMoveOnlyCallablesAndStopTokensAndUnwrapsFutures) {
    auto boxed = timers.schedule_after(1s, [box = std::make_unique<int>(3)](const std::stop_token& stop) mutable {
        return stop.stop_possible() ? std::move(box) : nullptr;
    });
    future<int> nested = timers.schedule_after(1s, [&] { return timers.schedule_after(1s, seven); });
    clock.advance(1s);
    EXPECT_EQ(*boxed.get(), 3);
    EXPECT_FALSE(nested.ready());
    clock.advance(1s);
    EXPECT_EQ(nested.get(), 7);
}

TEST_F(OneShot, AnEmptyCallableOrExecutorIsAnInvalidArgument) {
    EXPECT_THROW(timers.schedule_after(1s, job()), std::invalid_argument);
    EXPECT_THROW(static_cast<void>(timers.schedule_at_fixed_rate(1s, 1s, job())), std::invalid_argument);
    EXPECT_THROW(timers.retry(int_job()), std::invalid_argument);
    EXPECT_THROW(scheduler{executor()}, std::invalid_argument);
    EXPECT_EQ(timers.pending(), 0U);
}

TEST_F(OneShot, EachKindOfTimerRunsWithTheTaskLocalsOfTheCallThatSetIt) {
    task_local<std::string> request;
    std::vector<std::string> seen;
    const job look = [&] { seen.push_back(request.get() != nullptr ? *request.get() : "none"); };
    periodic repeating;
    {
        const auto first = request.set("once");
        timers.schedule_after(1s, look);
        const auto second = request.set("periodic");
        repeating = timers.schedule_at_fixed_rate(2s, 2s, look);
    }
    timers.schedule_after(3s, look);
    const auto of_the_clocks_thread = request.set("other");
    clock.advance(4s);
    EXPECT_EQ(seen, (std::vector<std::string>{"once", "periodic", "none", "periodic"}));
    EXPECT_EQ(*request.get(), "other");
}

TEST_F(OneShot, CancelLetsGoOfTheTaskLocals) {
    task_local<std::shared_ptr<void>> request;
    capture_probe probe;
    const future<void> late = [&] {
        const auto scope = request.set(probe.token());
        return timers.schedule_after(1s, nothing);
    }();
    EXPECT_EQ(probe.alive(), 1);
    late.cancel();
    EXPECT_EQ(probe.alive(), 0);
}

TEST_F(OneShot, PriorityAndExpiryReachThePool) {
    thread_pool pool({.core_threads = 1, .queue = queue::priority()});
    const scheduler ranked(pool, {.clock = &clock});
    journal<int> order;
    gate hold;
    hold.occupy(pool);
    ranked.schedule_after(1s, job(order.adds(1)), {.priority = 1, .expires_after = 1h});
    ranked.schedule_after(2s, job(order.adds(2)), {.priority = 2});
    future<void> stale = ranked.schedule_after(3s, job(order.adds(3)), {.expires_after = 0s});
    clock.advance(3s);
    hold.open();
    pool.wait_idle();
    EXPECT_EQ(order.entries(), (std::vector{2, 1}));
    EXPECT_EQ(cancellation_of(stale), cancel_reason::expired);
}

TEST_F(OneShot, RandomSchedulesCancelsAndAdvancesMatchASortedList) {
    using firing = std::pair<std::int64_t, std::size_t>;  // the time, and which timer
    for (unsigned seed = 0; seed < 20; ++seed) {
        std::mt19937 random(seed);
        std::vector<future<void>> futures;
        std::vector<firing> waiting, expected, fired;
        const scheduler subject(inline_executor{}, {.clock = &clock});
        for (int step = 0; step < 400; ++step) {
            const auto choice = random() % 8;
            if (choice < 5 || futures.empty()) {
                const int delay = static_cast<int>(random() % 60) - 5;
                const std::size_t id = futures.size();
                futures.push_back(
                    subject.schedule_after(delay * 1ms, job([&, id] { fired.emplace_back(now_ms(), id); })));
                waiting.emplace_back(now_ms() + std::max(delay, 0), id);
            } else if (choice < 7) {
                const std::size_t id = random() % futures.size();
                const bool waited = std::erase_if(waiting, [&](const firing& each) { return each.second == id; }) == 1;
                ASSERT_EQ(futures[id].cancel(), waited) << "seed " << seed;
            } else {
                clock.advance((random() % 12) * 1ms);
                std::sort(waiting.begin(), waiting.end());
                while (!waiting.empty() && waiting.front().first <= now_ms()) {
                    expected.push_back(waiting.front());
                    waiting.erase(waiting.begin());
                }
                ASSERT_EQ(fired, expected) << "seed " << seed;
            }
            ASSERT_EQ(subject.pending(), waiting.size()) << "seed " << seed;
        }
    }
}

using ManualClock = on_manual_clock;

TEST_F(ManualClock, PassesThroughTheDeadlinesOfAllItsSchedulersInOrder) {
    const scheduler other(inline_executor{}, {.clock = &clock});
    timers.schedule_after(30ms, stamp());
    other.schedule_after(20ms, stamp());
    timers.schedule_after(10ms, job([&] { other.schedule_after(15ms, stamp()); }));
    clock.advance(90ms);
    EXPECT_EQ(ran_at, (times{20, 25, 30}));
    EXPECT_EQ(other.now(), scheduler::time_point(90ms));
}

TEST_F(ManualClock, AJumpFiresWhatIsOverdueAtTheNewTime) {
    timers.schedule_after(10ms, stamp());
    timers.schedule_after(20ms, stamp());
    clock.jump(50ms);
    EXPECT_EQ(ran_at, (times{50, 50}));
}

TEST_F(ManualClock, NeverGoesBack) {
    EXPECT_THROW(clock.advance(-1ns), std::invalid_argument);
    EXPECT_THROW(clock.jump(-1ns), std::invalid_argument);
    timers.schedule_after(1ms, job([&] { clock.advance(100ms); }));
    clock.advance(2ms);
    EXPECT_EQ(now_ms(), 101);
}

TEST_F(ManualClock, MayDieBeforeItsScheduler) {
    auto short_lived = std::make_unique<manual_clock>();
    scheduler orphan(inline_executor{}, {.clock = short_lived.get()});
    short_lived.reset();
    future<int> late = orphan.schedule_after(1s, seven);
    orphan.close();
    EXPECT_EQ(cancellation_of(late), cancel_reason::shut_down);
}

}  // namespace
}  // namespace weir::test
