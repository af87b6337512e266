#include "support/gate.hpp"

#include <weir/pool_handle.hpp>

#include <gtest/gtest.h>

#include <cmath>
#include <thread>

namespace weir::test::timings {
namespace {

using namespace std::chrono_literals;

void run_empty_tasks(thread_pool& pool, int count) {
    for (int i = 0; i < count; ++i) pool.execute([] {});
    pool.wait_idle();
}

TEST(Timings, AreKeptOnlyWhileSwitchedOn) {
    thread_pool pool = fixed_pool(2);
    run_empty_tasks(pool, 3);
    EXPECT_EQ(pool_handle(pool).timings().run_time.count(), 0U);
    EXPECT_EQ(pool_handle(pool).timings().run_time.percentile(99), 0s);
    pool.reconfigure({.measure_timings = true});
    run_empty_tasks(pool, 1000);
    pool.reconfigure({.measure_timings = false});
    run_empty_tasks(pool, 7);
    EXPECT_EQ(pool_handle(pool).timings().run_time.count(), 1000U);
    EXPECT_EQ(pool_handle(pool).timings().queue_wait.count(), 1000U);
}

TEST(Timings, TellWaitingFromRunningOnEveryQueue) {
    for (const queue& kind : {queue::unbounded(), queue::bounded(4), queue::preallocated(4), queue::priority()}) {
        thread_pool pool({.core_threads = 1, .queue = kind, .measure_timings = true});
        const gate hold;
        const auto start = std::chrono::steady_clock::now();
        hold.occupy(pool);
        for (int i = 0; i < 3; ++i) pool.execute([] {});
        std::this_thread::sleep_for(a_moment);
        const auto opened = std::chrono::steady_clock::now();
        hold.open();
        pool.wait_idle();
        const auto end = std::chrono::steady_clock::now();

        const auto [waits, runs] = pool_handle(pool).timings();
        EXPECT_GE(waits.percentile(50), a_moment);
        EXPECT_GE(waits.sum(), 3 * a_moment);
        EXPECT_GE(runs.percentile(100), a_moment);
        EXPECT_LE(runs.percentile(100), (end - start) * 9 / 8);
        EXPECT_LE(runs.percentile(75), (end - opened) * 9 / 8);
        EXPECT_LE(runs.sum(), end - start);
    }
}

TEST(Timings, CountNoIdleTimeAsRunningOrWaiting) {
    thread_pool pool({.core_threads = 1, .measure_timings = true});
    run_empty_tasks(pool, 1);
    const pool_timings before = pool_handle(pool).timings();
    std::this_thread::sleep_for(a_moment);
    const auto start = std::chrono::steady_clock::now();
    run_empty_tasks(pool, 1);
    const auto taken = std::chrono::steady_clock::now() - start;
    const pool_timings after = pool_handle(pool).timings();
    EXPECT_EQ(after.run_time.since(before.run_time).count(), 1U);
    EXPECT_LE(after.run_time.since(before.run_time).sum() + after.queue_wait.since(before.queue_wait).sum(), taken);
}

TEST(Timings, InventNoWaitForATaskQueuedBeforeTheyWereOn) {
    const auto start = std::chrono::steady_clock::now();
    thread_pool pool = fixed_pool(1);
    const gate hold;
    hold.occupy(pool);
    pool.execute([] {});
    pool.reconfigure({.measure_timings = true});
    hold.open();
    pool.wait_idle();
    EXPECT_LE(pool_handle(pool).timings().queue_wait.sum(), std::chrono::steady_clock::now() - start);
}

TEST(Timings, OutliveTheWorkersThatTookThem) {
    thread_pool pool({.core_threads = 2, .keep_alive = 1ms, .allow_core_timeout = true, .measure_timings = true});
    for (std::uint64_t round = 1; round <= 3; ++round) {
        run_empty_tasks(pool, 10);
        ASSERT_TRUE(eventually([&] { return pool.stats().threads == 0; }));
        EXPECT_EQ(pool_handle(pool).timings().run_time.count(), 10 * round);
    }
}

TEST(Timings, PercentilesAgreeWithCounts) {
    thread_pool pool({.core_threads = 2, .measure_timings = true});
    run_empty_tasks(pool, 1000);
    const histogram waits = pool_handle(pool).timings().queue_wait;
    for (const unsigned percent : {1U, 25U, 50U, 90U, 99U, 100U}) {
        const duration edge = waits.percentile(percent);
        EXPECT_GE(waits.count_up_to(edge), 10 * percent);
        EXPECT_LT(waits.count_up_to(edge - 1ns), 10 * percent);
    }
    EXPECT_EQ(waits.count_up_to(duration::max()), 1000U);
    EXPECT_EQ(waits.count_up_to(-1s), 0U);
    EXPECT_EQ(waits.since(waits).count(), 0U);
    for (const double wrong : {-1.0, 100.5, std::nan("")}) {
        EXPECT_THROW(static_cast<void>(waits.percentile(wrong)), std::invalid_argument);
    }
}

}  // namespace
}  // namespace weir::test::timings
