// What every queue that holds tasks does, seen through a pool.
#include "support/busy_pool.hpp"
#include "support/every_queue.hpp"
#include "support/gate.hpp"
#include "support/pool_views.hpp"
#include "support/sample_tasks.hpp"
#include "support/thrown.hpp"

#include <weir/thread_pool.hpp>

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <limits>
#include <random>
#include <thread>
#include <vector>

namespace weir::test {
namespace {

class AnyQueue : public queue_test {};

INSTANTIATE_TEST_SUITE_P(, AnyQueue,
                         testing::Values("unbounded", "bounded", "preallocated", "priority", "custom", "delay_bounded"),
                         queue_name);

TEST_P(AnyQueue, RemoveTakesOneQueuedTaskOutAndCancelsIt) {
    busy_pool busy({.queue = queue_for(3)});
    busy.offer({1});
    future<void> second = busy.submit(2);
    busy.offer({3});
    EXPECT_TRUE(busy.pool.remove(second.handle()));
    EXPECT_FALSE(busy.pool.remove(second.handle()));
    EXPECT_EQ(cancellation_of(second), cancel_reason::removed);
    busy.offer({4});
    EXPECT_EQ(busy.finish(), (std::vector{1, 3, 4}));
    EXPECT_EQ(counters(busy.pool), "submitted 5, completed 4");
}

TEST_P(AnyQueue, RemoveLeavesARunningTaskAndAnotherPoolsTaskAlone) {
    busy_pool busy({.queue = queue_for(3)});
    busy_pool other({.queue = queue_for(3)});
    const gate running;
    const future<void> ours = busy.pool.submit(running.blocker());
    const future<void> theirs = other.submit(1);
    EXPECT_FALSE(busy.pool.remove(theirs.handle()));
    busy.hold.open();
    ASSERT_TRUE(running.await_arrivals(1));
    EXPECT_FALSE(busy.pool.remove(ours.handle()));
    EXPECT_EQ(ours.status(), task_status::running);
    EXPECT_EQ(other.finish(), std::vector{1});
}

TEST_P(AnyQueue, CancelledTaskKeepsItsPlaceUntilItIsPurged) {
    busy_pool busy({.queue = queue_for(3)});
    busy.submit(1).cancel();
    busy.offer({2});
    busy.submit(3).cancel(cancel_mode::let_finish);
    EXPECT_EQ(threads_and_queued(busy.pool), "1/3");
    EXPECT_EQ(busy.pool.purge_cancelled(), 2U);
    EXPECT_EQ(busy.pool.purge_cancelled(), 0U);
    EXPECT_EQ(threads_and_queued(busy.pool), "1/1");
    EXPECT_EQ(busy.finish(), std::vector{2});
}

TEST_P(AnyQueue, DrainHandsBackTheTasksAndThePoolStaysOpen) {
    busy_pool busy({.queue = queue_for(3)});
    busy.offer({1, 2, 3});
    for (task& work : busy.pool.drain_queue()) work();
    busy.offer({4});
    EXPECT_EQ(busy.finish(), (std::vector{1, 2, 3, 4}));
    EXPECT_EQ(counters(busy.pool), "submitted 5, completed 2");
}

TEST_P(AnyQueue, KeepsEachProducersOrder) {
    constexpr int each = 3000;
    std::array<int, 3> next = {};
    thread_pool pool({.core_threads = 1, .queue = queue_for(300), .on_overload = overload::block});
    const auto produce = [&](int& expected) {
        for (int i = 0; i < each; ++i) pool.execute([&expected, i] { expected += expected == i ? 1 : 0; });
    };
    {
        const std::jthread first([&] { produce(next[0]); });
        const std::jthread second([&] { produce(next[1]); });
        produce(next[2]);
    }
    pool.wait_idle();
    EXPECT_EQ(next, (std::array{each, each, each}));
}

class BoundedQueue : public queue_test {};

INSTANTIATE_TEST_SUITE_P(, BoundedQueue, testing::Values("bounded", "preallocated", "priority"), queue_name);

TEST_P(BoundedQueue, BoundIsExactAmongRacingProducers) {
    for (const std::size_t capacity : {1U, 254U, 255U, 256U, 1000U}) {
        const busy_pool busy({.queue = queue_for(capacity)});
        const auto fill = [&] {
            while (busy.pool.try_execute(nothing)) continue;
        };
        std::jthread rival(fill);
        fill();
        rival.join();
        EXPECT_EQ(busy.pool.stats().queued, capacity);
        EXPECT_EQ(busy.pool.stats().rejected, 2U);
    }
}

TEST_P(BoundedQueue, LoweredBoundKeepsEveryQueuedTaskAndARaisedOneAdmitsMore) {
    busy_pool busy({.queue = queue_for(3)});
    busy.offer({1, 2, 3});
    busy.pool.reconfigure({.queue_capacity = 1});
    EXPECT_FALSE(busy.pool.try_execute(nothing));
    busy.pool.reconfigure({.queue_capacity = 4});
    busy.offer({4});
    EXPECT_FALSE(busy.pool.try_execute(nothing));
    EXPECT_EQ(busy.finish(), (std::vector{1, 2, 3, 4}));
}

TEST(PriorityQueue, RunsHigherFirstAndTiesInOrderWithOrWithoutAFuture) {
    busy_pool busy({.queue = queue::priority()});
    busy.submit(6, {.priority = std::numeric_limits<std::int64_t>::min()});
    busy.offer({4});
    busy.pool.execute(busy.order.adds(2), {.priority = 5});
    busy.submit(5);
    busy.submit(3, {.priority = 5});
    busy.submit(1, {.priority = std::numeric_limits<std::int64_t>::max()});
    EXPECT_EQ(busy.finish(), (std::vector{1, 2, 3, 4, 5, 6}));
    EXPECT_EQ(busy.errors.size(), 0U);
}

TEST(PriorityQueue, KeepsItsOrderThroughALongBacklogFromWhichTasksAreRemoved) {
    constexpr int count = 20'000;
    constexpr int priorities = 5;
    busy_pool busy({.queue = queue::priority()});
    std::mt19937 random(1);
    std::array<std::vector<int>, priorities> kept;
    for (int id = 0; id < count; ++id) {
        const std::size_t rank = random() % priorities;
        const future<void> queued = busy.submit(id, {.priority = -static_cast<std::int64_t>(rank)});
        if (random() % 1000 == 0) {
            ASSERT_TRUE(busy.pool.remove(queued.handle()));
        } else {
            kept.at(rank).push_back(id);
        }
    }
    std::vector<int> in_order;
    for (const std::vector<int>& ids : kept) in_order.insert(in_order.end(), ids.begin(), ids.end());
    EXPECT_EQ(busy.finish(), in_order);
}

}  // namespace
}  // namespace weir::test
