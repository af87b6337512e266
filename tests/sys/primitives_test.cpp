#include "support/eventually.hpp"
#include "support/process.hpp"
#include "sys/platform.hpp"

#include <gtest/gtest.h>
#include <weir/detail/core/event_count.hpp>
#include <weir/detail/sys.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <random>
#include <thread>
#include <vector>

namespace weir::test {
namespace {

using namespace std::chrono_literals;

namespace sys = detail::sys;

TEST(SysWait, ReturnsAtOnceIfTheWordHasChanged) {
    const sys::word changed = 1;
    EXPECT_TRUE(sys::wait(changed, 0));
}

TEST(SysWait, ReportsAPassedDeadlineAndNoEarlierOne) {
    const sys::word value = 0;
    EXPECT_FALSE(sys::wait(value, 0, sys::time_point::min()));
    const sys::time_point deadline = sys::now() + 3ms;
    while (sys::wait(value, 0, deadline)) continue;
    EXPECT_TRUE(std::chrono::steady_clock::now() >= deadline);
}

TEST(SysWait, SleepsUntilWokenIfTheDeadlineNeedsMoreThan32Bits) {
    for (const std::chrono::seconds far : {std::chrono::seconds(1LL << 31), std::chrono::seconds(1LL << 32)}) {
        sys::word value = 0;
        std::atomic<std::int64_t> waiter_id = 0;
        bool timed_out = false;
        std::jthread waiter([&] {
            waiter_id = sys::thread_id();
            while (value == 0) timed_out = !sys::wait(value, 0, sys::time_point(far)) || timed_out;
        });
        EXPECT_TRUE(eventually([&] { return waiter_id != 0 && stays_asleep(waiter_id); }));
        value = 1;
        sys::wake_all(&value);
        waiter.join();
        EXPECT_FALSE(timed_out);
    }
}

TEST(SysMutex, ExcludesAndWakesThoseThatSleepOnIt) {
    sys::mutex mutex;
    int total = 0;
    {
        std::array<std::jthread, 4> threads;
        const sys::lock held(mutex);
        EXPECT_FALSE(mutex.try_lock());
        EXPECT_FALSE(mutex.is_free());
        for (std::jthread& adder : threads) {
            adder = std::jthread([&] {
                for (int i = 0; i < 5000; ++i) {
                    const sys::lock turn(mutex);
                    ++total;
                }
            });
        }
        std::this_thread::sleep_for(a_moment);
        EXPECT_EQ(total, 0);
    }
    EXPECT_EQ(total, 20'000);
}

TEST(CountingMutex, ExcludesAndWakesThoseThatSleepOnIt) {
    sys::counting_mutex mutex;
    std::uint64_t total = 0;
    {
        std::array<std::jthread, 4> threads;
        mutex.lock();
        for (std::jthread& adder : threads) {
            adder = std::jthread([&] {
                for (int i = 0; i < 5000; ++i) {
                    mutex.lock();
                    mutex.unlock(++total);
                }
            });
        }
        std::this_thread::sleep_for(a_moment);
        EXPECT_EQ(total, 0U);
        mutex.unlock(total);
    }
    EXPECT_EQ(mutex.count(), 20'000U);
}

TEST(CountingMutex, OnlyTheSettledCountWaitsForTheHoldersChange) {
    sys::counting_mutex mutex;
    mutex.publish(7);
    mutex.lock();
    std::uint64_t settled = 0;
    std::thread reader([&] { settled = mutex.settled_count(); });
    std::this_thread::sleep_for(a_moment);
    EXPECT_EQ(mutex.count(), 7U);
    EXPECT_EQ(mutex.count_beyond(7, 32), 7U);
    mutex.unlock(8);
    reader.join();
    EXPECT_EQ(settled, 8U);
    EXPECT_EQ(mutex.count(), 8U);
}

TEST(CountedWord, ValueAndCountChangeWithoutDisturbingEachOther) {
    for (const std::uint32_t references : {1U, 2U, 3U}) {
        sys::counted_word word(references);
        std::uint32_t expected = 1;
        EXPECT_FALSE(word.compare_exchange_strong(expected, 5));
        EXPECT_EQ(expected, 0U);
        EXPECT_TRUE(word.compare_exchange_strong(expected, ~1U));
        EXPECT_EQ(word.fetch_or(1), ~1U);
        word.add_reference();
        for (std::uint32_t left = references; left > 0; --left) EXPECT_FALSE(word.release());
        EXPECT_EQ(word.load(), ~0U);
        EXPECT_TRUE(word.release());
    }
}

TEST(CountedWord, StoresLeaveTheCountAlone) {
    sys::counted_word word(2);
    word.store_unshared(~0U);
    EXPECT_FALSE(word.try_store(0, 9));
    EXPECT_TRUE(word.try_store(~0U, 9));
    EXPECT_FALSE(word.release());
    EXPECT_FALSE(word.try_store(9, 0));
    EXPECT_EQ(word.load(), 9U);
    EXPECT_TRUE(word.release());
}

TEST(CountedWord, StoresAndReleasesAtOnceOnlyWithTheExpectedValueAndOneOtherHolder) {
    EXPECT_FALSE(sys::counted_word(1).try_store_and_release(0, 9));
    EXPECT_FALSE(sys::counted_word(3).try_store_and_release(0, 9));
    sys::counted_word word(2);
    EXPECT_FALSE(word.try_store_and_release(1, 9));
    EXPECT_TRUE(word.try_store_and_release(0, 9));
    EXPECT_EQ(word.load(), 9U);
    EXPECT_TRUE(word.release());
}

TEST(QuickClock, KeepsCloseToTheClockAndNeverGoesBack) {
    sys::time_point last = {};
    for (int round = 0; round < 20; ++round, std::this_thread::sleep_for(100us)) {
        for (int i = 0; i < 10'000; ++i) {
            const sys::time_point before = sys::now();
            const sys::time_point quick = sys::quick_now();
            ASSERT_GE(quick, std::max(last, before - 17us));
            ASSERT_LE(quick, sys::now() + 17us);
            last = quick;
        }
    }
}

TEST(EventCount, LosesNoWakeUpAmongThreadsThatTakeTurns) {
    detail::event_count changed;
    std::atomic<int> turn = 0;
    const auto play = [&](int first) {
        for (int mine = first; mine < 600; mine += 3) {
            const sys::time_point deadline = sys::now() + patience;
            changed.wait_until([&] { return turn == mine; }, deadline);
            ASSERT_TRUE(sys::now() < deadline);
            ++turn;
            changed.notify();
        }
    };
    const std::jthread second(play, 1);
    const std::jthread third(play, 2);
    play(0);
}

TEST(Spin, SkipsTwiceAsManyAfterEachFruitlessOneUpToALimitAndStartsOverAfterASuccess) {
    sys::spin_history history;
    const auto skips_before_a_spin = [&](bool outcome) {
        for (int skipped = 0;; ++skipped) {
            bool looked = false;
            const auto look = [&] {
                looked = true;
                return outcome;
            };
            sys::spin_until(look, {1us, {}}, history);
            if (looked) return skipped;
        }
    };
    for (const int expected : {0, 1, 2, 4, 8, 16, 32, 64, 128, 255, 255})
        EXPECT_EQ(skips_before_a_spin(false), expected);
    EXPECT_EQ(skips_before_a_spin(true), 255);
    EXPECT_EQ(skips_before_a_spin(false), 0);
}

TEST(Blocks, AreAlignedAndNeverOverlapWhenFreedOnOtherThreads) {
    struct block {
        unsigned char* bytes;
        std::size_t size;
        unsigned char fill;
    };
    std::vector<block> live;
    std::mt19937 random(1);
    const auto free_down_to = [&](std::size_t count) {
        for (std::ranges::shuffle(live, random); live.size() > count; live.pop_back()) {
            const auto [bytes, size, fill] = live.back();
            ASSERT_EQ(static_cast<std::size_t>(std::count(bytes, bytes + size, fill)), size);
            sys::free_block(bytes, size);
        }
    };
    const auto churn = [&] {
        free_down_to(live.size() / 4);
        for (int i = 0; i < 3000; ++i) {
            const std::size_t size = (i % 16 == 0 ? sys::page_block - 280 : 1) + random() % 300;
            live.push_back(
                {static_cast<unsigned char*>(sys::allocate_block(size)), size, static_cast<unsigned char>(i)});
            ASSERT_EQ(reinterpret_cast<std::uintptr_t>(live.back().bytes) % alignof(std::max_align_t), 0U);
            std::memset(live.back().bytes, live.back().fill, size);
        }
    };
    for (int round = 0; round < 4; ++round) {
        churn();
        std::thread(churn).join();
    }
    free_down_to(0);
}

}  // namespace
}  // namespace weir::test
