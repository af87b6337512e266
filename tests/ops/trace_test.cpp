#include "ops/labelled_block.hpp"
#include "support/thrown.hpp"

#include <weir/ops/trace.hpp>
#include <weir/pool_handle.hpp>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <thread>

namespace weir::test::tracing {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;

json slices_in(const json& file) {
    json slices = json::array();
    for (const json& event : file.at("traceEvents")) {
        if (event.at("ph") == "X") slices.push_back(event);
    }
    return slices;
}

json slices_of(ops::trace& recording) {
    return slices_in(json::parse(recording.finish()));
}

double end_of(const json& slice) {
    return slice.at("ts").get<double>() + slice.at("dur").get<double>();
}

TEST(Trace, HasANamedRowForEachWorkerAndASliceForEachTask) {
    thread_pool pool = fixed_pool(1, "or\"ders");
    pool.execute([] {}, {.label = "too early"});
    pool.wait_idle();
    ops::trace recording({.length = 1h});
    pool.execute([] { std::this_thread::sleep_for(2ms); }, {.label = "first\n"});
    pool.execute([] {});
    pool.wait_idle();

    json file = json::parse(recording.finish());
    EXPECT_EQ(file["traceEvents"][0]["args"]["name"], "or\"ders");
    EXPECT_EQ(file["traceEvents"][1]["args"]["name"], "or\"ders-1");
    EXPECT_EQ(file["otherData"]["truncated"], false);
    json slices = slices_in(file);
    ASSERT_EQ(slices.size(), 2U);
    EXPECT_EQ(slices[0]["name"], "first\n");
    EXPECT_EQ(slices[0]["tid"], pool_handle(pool).workers().at(0).os_id);
    EXPECT_GE(slices[0]["dur"].get<double>(), 2000);
    EXPECT_EQ(slices[1]["name"], "task");
    EXPECT_GE(slices[1]["ts"].get<double>() + 1e-4, end_of(slices[0]));
}

TEST(Trace, ShowsTasksThatRunPastEitherEnd) {
    thread_pool pool = fixed_pool(3);
    const gate early;
    const gate late;
    block_worker(pool, early, "began before");
    block_worker(pool, late, "throughout");
    ops::trace recording({.length = 1h});
    block_worker(pool, late, "ends after");
    early.open();
    ASSERT_TRUE(eventually([&] { return pool.stats().active_threads == 2; }));

    json slices;
    for (const json& slice : slices_of(recording)) slices[slice.at("name").get<std::string>()] = slice;
    ASSERT_EQ(slices.size(), 3U);
    EXPECT_EQ(slices["began before"]["ts"], 0.0);
    EXPECT_FALSE(slices["began before"].contains("args"));
    EXPECT_EQ(slices["throughout"]["ts"], 0.0);
    EXPECT_EQ(slices["throughout"]["args"]["unfinished"], true);
    EXPECT_GT(slices["ends after"]["ts"].get<double>(), 0);
}

TEST(Trace, EndsAtItsLimitOfSlices) {
    thread_pool pool = fixed_pool(2);
    ops::trace recording({.length = 1h, .max_slices = 50});
    for (int i = 0; i < 2000; ++i) pool.execute([] {});
    recording.wait();
    json file = json::parse(recording.finish());
    EXPECT_EQ(slices_in(file).size(), 50U);
    EXPECT_EQ(file["otherData"]["truncated"], true);
}

TEST(Trace, EndsWhenItsTimeIsUp) {
    thread_pool pool = fixed_pool(1);
    ops::trace recording({.length = 1ms});
    recording.wait();
    pool.execute([] {});
    pool.wait_idle();
    EXPECT_EQ(slices_of(recording).size(), 0U);
}

TEST(Trace, KeepsTheTasksOfAPoolThatHasGone) {
    std::optional<thread_pool> pool = fixed_pool(1);
    ops::trace recording({.length = 1h});
    pool->execute([] {});
    pool.reset();
    EXPECT_EQ(slices_of(recording).size(), 1U);
}

TEST(Trace, ShowsATaskOnceEvenIfItsWorkerHasNotMovedOn) {
    const gate reporting;
    thread_pool pool({.core_threads = 1, .on_error = [hold = reporting.blocker()](const error_report&) { hold(); }});
    ops::trace recording({.length = 1h});
    pool.execute([] { throw std::runtime_error("as planned"); });
    EXPECT_TRUE(reporting.await_arrivals(1));
    EXPECT_EQ(slices_of(recording).size(), 1U);
    reporting.open();
}

TEST(Trace, CanStartAndEndWhileWorkersAreBusy) {
    thread_pool pool = fixed_pool(3);
    for (int round = 0; round < 30; ++round) {
        for (int i = 0; i < 300; ++i) pool.execute([] {});
        ops::trace recording({.length = 1h, .max_slices = 20});
        if (round % 2 == 0) continue;
        pool.submit([] {}).get();
        EXPECT_LE(slices_of(recording).size(), 20U);
    }
}

TEST(Trace, RefusesMisuse) {
    EXPECT_TRUE(
        contains(message_thrown_by<std::invalid_argument>([] { return ops::trace({.length = 2h}); }), "length"));
    EXPECT_THROW(ops::trace({.length = 0s}), std::invalid_argument);
    EXPECT_THROW(ops::trace({.max_slices = 0}), std::invalid_argument);
    ops::trace recording;
    EXPECT_TRUE(contains(message_thrown_by<std::logic_error>([] { return ops::trace(); }), "another trace"));
    static_cast<void>(recording.finish());
    EXPECT_THROW(static_cast<void>(recording.finish()), std::logic_error);
    EXPECT_NO_THROW(ops::trace());
}

}  // namespace
}  // namespace weir::test::tracing
