#include "ops/labelled_block.hpp"
#include "support/process.hpp"

#include <weir/pool_handle.hpp>

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

namespace weir::test::registry {
namespace {

using namespace std::chrono_literals;
using names = std::vector<std::string>;

names live_names() {
    names found;
    for (const pool_handle& pool : live_pools()) found.push_back(pool.name());
    return found;
}

TEST(Registry, ListsPoolsOldestFirstUntilTheyTerminate) {
    thread_pool first = fixed_pool(1, "first");
    thread_pool second = fixed_pool(1, "second");
    const thread_pool third = fixed_pool(1, "third");
    const gate hold;
    hold.occupy(second);
    second.shutdown();
    EXPECT_EQ(live_names(), (names{"first", "second", "third"}));

    hold.open();
    second.close();
    EXPECT_EQ(live_names(), (names{"first", "third"}));
    first = fixed_pool(1, "fourth");
    EXPECT_EQ(live_names(), (names{"third", "fourth"}));
}

TEST(Registry, KeepsADetachedPoolWhileItsTaskIsStuck) {
    const gate hold;
    {
        thread_pool pool = fixed_pool(1, "stuck");
        hold.occupy(pool);
        pool.detach();
    }
    EXPECT_EQ(live_names(), names{"stuck"});
    hold.open();
    EXPECT_TRUE(eventually([] { return live_pools().empty(); }));
}

TEST(Registry, OmitsAPoolWhoseOptionsWereRefused) {
    EXPECT_THROW(thread_pool({.core_threads = 2, .max_threads = 1}), std::invalid_argument);
    EXPECT_EQ(live_names(), names{});
}

TEST(Registry, TellsNamesakesApart) {
    const thread_pool one = fixed_pool(1, "twin");
    const thread_pool other = fixed_pool(1, "twin");
    EXPECT_EQ(live_pools(), (std::vector{pool_handle(one), pool_handle(other)}));
    EXPECT_NE(pool_handle(one).id(), pool_handle(other).id());
}

TEST(Registry, HandleRetunesItsPool) {
    const thread_pool pool = fixed_pool(1);
    live_pools().at(0).reconfigure({.core_threads = 3, .max_threads = 4});
    EXPECT_EQ(pool.options().core_threads, 3U);
}

TEST(Registry, HandleGivesTheLastValuesOnceThePoolIsGone) {
    std::optional<thread_pool> pool = thread_pool({.name = "brief", .core_threads = 1, .measure_timings = true});
    const pool_handle handle(*pool);
    pool->execute([] {});
    pool.reset();
    EXPECT_EQ(handle.name(), "brief");
    EXPECT_EQ(handle.state(), run_state::terminated);
    EXPECT_EQ(handle.stats().completed, 1U);
    EXPECT_EQ(handle.timings().run_time.count(), 1U);
    EXPECT_TRUE(handle.workers().empty());
    handle.reconfigure({.core_threads = 4, .max_threads = 4});
    EXPECT_EQ(handle.stats().threads, 0U);
}

TEST(Registry, CanBeReadWhilePoolsAndWorkersComeAndGo) {
    std::atomic<bool> done = false;
    const std::jthread churn([&] {
        for (int round = 0; round < 60; ++round) {
            thread_pool pool({.name = "churn",
                              .core_threads = 0,
                              .max_threads = 3,
                              .keep_alive = 1us,
                              .queue = queue::bounded(2),
                              .on_overload = overload::caller_runs,
                              .measure_timings = true});
            for (int i = 0; i < 20; ++i) pool.execute([] {}, {.label = "churning"});
        }
        done = true;
    });
    while (!done) {
        for (const pool_handle& pool : live_pools()) {
            EXPECT_LE(pool.timings().run_time.count(), 20U);
            EXPECT_EQ(pool.options().max_threads, 3U);
            for (const worker_info& worker : pool.workers()) {
                EXPECT_TRUE(worker.name.starts_with("churn-"));
                EXPECT_STREQ(worker.label, worker.busy ? "churning" : "");
            }
        }
        std::this_thread::yield();
    }
}

TEST(Workers, ShowTheirTaskAndThenForgetIt) {
    thread_pool pool = fixed_pool(2, "orders");
    const gate hold;
    block_worker(pool, hold, "invoice");
    hold.occupy(pool);
    auto workers = pool_handle(pool).workers();
    ASSERT_EQ(workers.size(), 2U);
    EXPECT_EQ(workers[0].name, "orders-1");
    EXPECT_STREQ(workers[0].label, "invoice");
    EXPECT_STREQ(workers[1].label, "");
    EXPECT_TRUE(workers[0].busy && workers[1].busy);

    hold.open();
    pool.wait_idle();
    workers = pool_handle(pool).workers();
    EXPECT_FALSE(workers[0].busy);
    EXPECT_STREQ(workers[0].label, "");
    EXPECT_EQ(workers[0].busy_for, 0s);
}

TEST(Workers, AgeIsThatOfThePresentTask) {
    for (const bool measured : {false, true}) {
        thread_pool pool({.core_threads = 1, .measure_timings = measured});
        const pool_handle handle(pool);
        const gate first;
        const gate second;
        first.occupy(pool);
        pool.execute(second.blocker());
        const worker_info before = handle.workers().at(0);
        std::this_thread::sleep_for(a_moment);
        EXPECT_GE(handle.workers().at(0).busy_for, a_moment);
        EXPECT_EQ(handle.workers().at(0).serial, before.serial);

        const auto switched = std::chrono::steady_clock::now();
        first.open();
        ASSERT_TRUE(second.await_arrivals(1));
        const worker_info after = handle.workers().at(0);
        EXPECT_LE(after.busy_for, std::chrono::steady_clock::now() - switched);
        EXPECT_NE(after.serial, before.serial);
        std::this_thread::sleep_for(a_moment);
        EXPECT_GE(handle.workers().at(0).busy_for, a_moment);
    }
}

TEST(Workers, ShowTheWaitingTaskAgainAfterOneThatRanInPlace) {
    thread_pool pool({.core_threads = 1, .measure_timings = true});
    const gate inner;
    const gate outer;
    pool.execute(
        [&pool, in = inner.blocker(), out = outer.blocker()] {
            pool.submit(in, {.label = "inner"}).get();
            out();
        },
        {.label = "outer"});
    ASSERT_TRUE(inner.await_arrivals(1));
    EXPECT_STREQ(pool_handle(pool).workers().at(0).label, "inner");
    std::this_thread::sleep_for(a_moment);
    inner.open();
    ASSERT_TRUE(outer.await_arrivals(1));
    const worker_info worker = pool_handle(pool).workers().at(0);
    EXPECT_STREQ(worker.label, "outer");
    EXPECT_GE(worker.busy_for, a_moment);
}

TEST(Workers, KeepTheirNumberWhereTheSystemCutsTheirName) {
    thread_pool pool = fixed_pool(11, "a-very-long-name-for-a-pool");
    const gate hold;
    hold.occupy(pool, 11);
    const auto workers = pool_handle(pool).workers();
    EXPECT_EQ(workers.at(10).name, "a-very-long-name-for-a-pool-11");
    EXPECT_EQ(thread_field(workers.at(0).os_id, "Name"), "a-very-long-n-1");
    EXPECT_EQ(thread_field(workers.at(10).os_id, "Name"), "a-very-long--11");
}

}  // namespace
}  // namespace weir::test::registry
