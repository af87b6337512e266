#include "ops/labelled_block.hpp"

#include <weir/ops/dump.hpp>
#include <weir/pool_handle.hpp>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

namespace weir::test::dump {
namespace {

nlohmann::json containers() {
    return nlohmann::json::parse(ops::dump_json()).at("threadDump").at("threadContainers");
}

TEST(Dump, GroupsThreadsByPoolWithTheirTasks) {
    thread_pool orders({.name = "orders", .core_threads = 2, .queue = queue::bounded(9), .measure_timings = true});
    const thread_pool cached = cached_pool("cached");
    const gate hold;
    block_worker(orders, hold, "invoice");
    orders.prestart_core_thread();
    std::this_thread::sleep_for(a_moment);

    auto pools = containers();
    ASSERT_EQ(pools.size(), 2U);
    EXPECT_EQ(pools[0]["container"], "orders");
    EXPECT_EQ(pools[0]["threadCount"], "2");
    EXPECT_EQ(pools[0]["queueCapacity"], 9);
    auto& threads = pools[0]["threads"];
    EXPECT_EQ(threads[0]["tid"], std::to_string(pool_handle(orders).workers()[0].os_id));
    EXPECT_EQ(threads[0]["name"], "orders-1");
    EXPECT_EQ(threads[0]["state"], "RUNNABLE");
    EXPECT_EQ(threads[0]["task"]["label"], "invoice");
    EXPECT_GE(threads[0]["task"]["ageSeconds"].get<double>(), std::chrono::duration<double>(a_moment).count());
    EXPECT_EQ(threads[1]["state"], "WAITING");
    EXPECT_FALSE(threads[1].contains("task"));
    EXPECT_EQ(pools[1]["threadCount"], "0");
    EXPECT_TRUE(pools[1].at("maxThreads").is_null());
}

TEST(Dump, KeepsAnyNameOrLabelAsText) {
    thread_pool pool = fixed_pool(1, "\"}]\\\n\té\xFF");
    const gate hold;
    block_worker(pool, hold, "</script>\"\x01\xC3");
    auto pools = containers();
    EXPECT_EQ(pools[0]["container"], "\"}]\\\n\té\uFFFD");
    EXPECT_EQ(pools[0]["threads"][0]["task"]["label"], "</script>\"\x01\uFFFD");
}

TEST(Dump, IsValidWithNoPools) {
    EXPECT_EQ(containers().dump(), "[]");
}

}  // namespace
}  // namespace weir::test::dump
