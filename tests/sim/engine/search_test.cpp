#include "bodies.hpp"

#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace weir::test {
namespace {

using namespace std::chrono_literals;
using sim::failure_kind;

TEST(Search, EveryStrategyFindsALostUpdate) {
    for (const sim::strategy strategy : {sim::strategy::random, sim::strategy::pct, sim::strategy::exhaustive}) {
        EXPECT_TRUE(
            fails_as(sim::explore(lost_update, {.strategy = strategy}), failure_kind::check_failed, "was lost"));
    }
}

TEST(Search, BugThatNeedsAPreemptionIsOutsideABoundOfZero) {
    EXPECT_TRUE(
        passes_completely(sim::explore(lost_update, {.strategy = sim::strategy::exhaustive, .preemptions = 0})));
}

std::set<std::string> orders_of_three_and_three(const sim::options& how) {
    std::set<std::string> orders;
    const auto body = [&] {
        std::string order;
        sim::atomic<int> shared = 0;
        const auto write = [&](char letter) {
            for (int i = 0; i < 3; ++i) {
                ++shared;
                order += letter;
            }
        };
        sim::thread other([&] { write('b'); });
        write('a');
        other.join();
        orders.insert(order);
    };
    EXPECT_FALSE(sim::explore(body, how).failure);
    return orders;
}

TEST(Search, ExhaustiveRunsExactlyTheInterleavingsWithinItsBound) {
    const auto within = [](unsigned bound) {
        return orders_of_three_and_three({.strategy = sim::strategy::exhaustive, .preemptions = bound});
    };
    EXPECT_EQ(within(0), (std::set<std::string>{"aaabbb"}));
    EXPECT_EQ(within(1), (std::set<std::string>{"aaabbb", "aabbba", "abbbaa", "bbbaaa"}));
    EXPECT_EQ(within(6).size(), 20U);
}

TEST(Search, RandomAndPctReachEveryInterleaving) {
    EXPECT_EQ(orders_of_three_and_three({.schedules = 3000}).size(), 20U);
    EXPECT_EQ(orders_of_three_and_three({.strategy = sim::strategy::pct, .preemptions = 6}).size(), 20U);
}

TEST(Search, SeedDecidesTheSchedules) {
    const auto failures = [](std::uint64_t seed) {
        return sim::explore(lost_update, {.schedules = 2000, .seed = seed, .keep_going = true}).failures;
    };
    EXPECT_EQ(failures(5), failures(5));
    EXPECT_GT((std::set{failures(5), failures(6), failures(7)}).size(), 1U);
}

TEST(Search, SaysWhenItWasCutShort) {
    const auto body = [] { static_cast<void>(sim::choose(10)); };
    EXPECT_FALSE(sim::explore(body, {.strategy = sim::strategy::exhaustive, .schedules = 9}).complete);
    EXPECT_TRUE(sim::explore(body, {.strategy = sim::strategy::exhaustive, .schedules = 10}).complete);
    EXPECT_FALSE(sim::explore(body, {.schedules = 100}).complete);
}

TEST(Search, NotifyOneMayWakeEitherWaiter) {
    std::set<int> first_woken;
    const auto body = [&] {
        sim::mutex guard;
        sim::condition_variable changed;
        std::vector<int> woken;
        const auto wait = [&](int self) {
            std::unique_lock held(guard);
            changed.wait(held);
            woken.push_back(self);
        };
        sim::thread one([&] { wait(1); });
        sim::settle();
        sim::thread two([&] { wait(2); });
        sim::settle();
        changed.notify_one();
        sim::settle();
        sim::check(woken.size() == 1);
        first_woken.insert(woken.front());
        changed.notify_all();
        one.join();
        two.join();
    };
    EXPECT_TRUE(passes_completely(sim::explore(body, every_schedule)));
    EXPECT_EQ(first_woken, (std::set{1, 2}));
}

TEST(Search, TryLockCanFindTheMutexHeld) {
    const auto body = [] {
        sim::mutex guard;
        sim::thread other([&] { const std::lock_guard held(guard); });
        sim::check(guard.try_lock(), "held");
        guard.unlock();
        other.join();
    };
    EXPECT_TRUE(fails_as(sim::explore(body, every_schedule), failure_kind::check_failed, "held"));
}

void expect_small_search(const std::function<void()>& body, std::uint64_t most) {
    const sim::report result = sim::explore(body, every_schedule);
    EXPECT_TRUE(passes_completely(result));
    EXPECT_LT(result.schedules, most);
    EXPECT_FALSE(sim::explore(body, {.schedules = 300}).failure);
    EXPECT_FALSE(sim::explore(body, {.strategy = sim::strategy::pct, .schedules = 300}).failure);
}

TEST(Spinning, SpinLockKeepsTheSearchSmall) {
    expect_small_search(
        [] {
            sim::atomic<bool> locked = false;
            sim::atomic<int> count = 0;
            const auto add = [&] {
                while (locked.exchange(true)) {
                }
                count = count + 1;
                locked = false;
            };
            sim::thread one(add);
            sim::thread two(add);
            add();
            one.join();
            two.join();
            sim::check(count == 3);
        },
        5000);
}

TEST(Spinning, TwoPollersUnderOneLockLetTheWriterRun) {
    expect_small_search(
        [] {
            sim::mutex guard;
            bool ready = false;
            const auto poll = [&] {
                for (;;) {
                    const std::lock_guard held(guard);
                    if (ready) return;
                }
            };
            sim::thread other(poll);
            sim::thread writer([&] {
                const std::lock_guard held(guard);
                ready = true;
            });
            poll();
            other.join();
            writer.join();
        },
        50'000);
}

TEST(Spinning, YieldLoopWaitsForASleeper) {
    expect_small_search(
        [] {
            bool ready = false;
            sim::thread sleeper([&] {
                sim::sleep_for(1h);
                ready = true;
            });
            while (!ready) sim::yield();
            sleeper.join();
        },
        1000);
}

TEST(Spinning, LoopThatAlsoWritesLetsTheOthersRun) {
    const auto body = [] {
        sim::atomic<bool> ready = false;
        sim::atomic<int> looks = 0;
        sim::thread other([&] { ready = true; });
        while (!ready) ++looks;
        other.join();
    };
    EXPECT_TRUE(passes_completely(sim::explore(body, {.strategy = sim::strategy::exhaustive, .preemptions = 1})));
    EXPECT_FALSE(sim::explore(body, {.strategy = sim::strategy::pct, .schedules = 100}).failure);
}

TEST(Spinning, LimitedSpinCanRunOut) {
    const auto body = [] {
        sim::atomic<bool> ready = false;
        sim::thread other([&] { ready = true; });
        int looks = 0;
        while (looks < 100 && !ready) ++looks;
        sim::check(looks < 100, "gave up");
        other.join();
    };
    EXPECT_TRUE(fails_as(sim::explore(body, every_schedule), failure_kind::check_failed, "gave up"));
}

void trusts_a_timeout() {
    sim::mutex guard;
    sim::condition_variable changed;
    bool ready = false;
    sim::thread other([&] {
        const std::lock_guard held(guard);
        ready = true;
        changed.notify_one();
    });
    std::unique_lock held(guard);
    sim::check(changed.wait_for(held, 1h, [&] { return ready; }), "timed out");
    held.unlock();
    other.join();
}

TEST(Time, TimeoutFiresAtAnyStep) {
    for (const sim::strategy strategy : {sim::strategy::random, sim::strategy::pct, sim::strategy::exhaustive}) {
        EXPECT_TRUE(fails_as(sim::explore(trusts_a_timeout, {.strategy = strategy}), failure_kind::check_failed));
    }
}

TEST(Time, TimeoutCanWaitUntilEveryThreadIsBlocked) {
    EXPECT_TRUE(passes_completely(sim::explore(
        trusts_a_timeout, {.strategy = sim::strategy::exhaustive, .timeouts = sim::timeouts::when_blocked})));
}

TEST(Time, BlockedSleepersWakeInOrderAtTheirDeadlines) {
    const auto body = [] {
        const auto start = sim::now();
        sim::thread early([&] {
            sim::sleep_for(1s);
            sim::check(sim::now() - start == 1s);
        });
        sim::sleep_for(24h);
        sim::check(sim::now() - start == 24h);
        early.join();
    };
    EXPECT_TRUE(passes_completely(
        sim::explore(body, {.strategy = sim::strategy::exhaustive, .timeouts = sim::timeouts::when_blocked})));
}

TEST(Time, LongestDurationMeansForEver) {
    EXPECT_TRUE(fails_as(sim::explore([] { sim::sleep_for(std::chrono::hours::max()); }), failure_kind::deadlock));
}

TEST(Search, SpuriousWakeupsComeOnlyWhenAskedFor) {
    const auto body = [] {
        sim::mutex guard;
        sim::condition_variable changed;
        bool ready = false;
        sim::thread other([&] {
            const std::lock_guard held(guard);
            ready = true;
            changed.notify_one();
        });
        std::unique_lock held(guard);
        if (!ready) changed.wait(held);
        sim::check(ready);
        held.unlock();
        other.join();
    };
    EXPECT_TRUE(passes_completely(sim::explore(body, every_schedule)));
    EXPECT_TRUE(fails_as(sim::explore(body, {.strategy = sim::strategy::exhaustive, .spurious_wakeups = true}),
                         failure_kind::check_failed));
}

TEST(Search, SpuriousWakeupsAlsoBreakAPairThatReadsAnUnsettledCount) {
    const auto pair = [](bool settled) {
        return [settled] {
            detail::sys::counting_mutex pushes;
            detail::sys::paired<bool> closed = false;
            bool saw_closed = false;
            sim::thread pusher([&] {
                pushes.lock();
                pushes.unlock(1);
                saw_closed = closed.load();
                sim::yield();  // the end of the thread would show the store at once
            });
            closed.store(true);
            const bool saw_push = (settled ? pushes.settled_count() : pushes.count()) == 1;
            pusher.join();
            sim::check(saw_closed || saw_push);
        };
    };
    const sim::options late_stores = {.strategy = sim::strategy::exhaustive, .spurious_wakeups = true};
    EXPECT_TRUE(passes_completely(sim::explore(pair(false), every_schedule)));
    EXPECT_TRUE(fails_as(sim::explore(pair(false), late_stores), failure_kind::check_failed));
    EXPECT_TRUE(passes_completely(sim::explore(pair(true), late_stores)));
}

TEST(Search, SpuriousWakeupsLetTheRunSettle) {
    const auto body = [] {
        sim::atomic<bool> done = false;
        std::vector<sim::thread> sleepers;
        sleepers.reserve(8);
        for (int i = 0; i < 8; ++i) {
            sleepers.emplace_back([&] {
                for (sim::mutex own; !done;) {
                    std::unique_lock held(own);
                    sim::condition_variable().wait_for(held, 1h);
                }
            });
        }
        sim::settle();
        done = true;
        for (sim::thread& sleeper : sleepers) sleeper.join();
    };
    EXPECT_FALSE(sim::explore(body, {.schedules = 50, .spurious_wakeups = true, .max_steps = 1000}).failure);
}

}  // namespace
}  // namespace weir::test
