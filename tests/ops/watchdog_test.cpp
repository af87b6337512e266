#include "ops/episodes.hpp"
#include "ops/labelled_block.hpp"
#include "support/allocations.hpp"
#include "support/journal.hpp"
#include "support/thrown.hpp"

#include <weir/ops/watchdog.hpp>

#include <gtest/gtest.h>

namespace weir::test::watching {
namespace {

using namespace std::chrono_literals;
using ops::alert;
using ops::alert_kind;

/// The watchdog's judgement, with the default limits, of a pool and a clock that the test makes up.
class Episodes : public testing::Test {
protected:
    std::string after(std::chrono::seconds time) {
        now += time;
        for (worker_info& worker : pool.workers) worker.busy_for += time;
        std::string messages;
        for (const alert& raised : tracker.observe({pool}, now)) messages += raised.message;
        return messages;
    }

    ops::pool_snapshot pool{.id = 1, .name = "a", .stats = {.rejected = 4}};
    ops::episode_tracker tracker{{}, {pool}};
    ops::episode_tracker::instant now;
};

TEST_F(Episodes, StuckTaskIsReportedOnceAndSoIsTheNext) {
    worker_info& worker = pool.workers.emplace_back(worker_info{.name = "a-1", .busy = true, .label = "two\nlines"});
    EXPECT_EQ(after(29s), "");
    EXPECT_EQ(after(1s), R"(pool "a": task "two\nlines" has run for 30s on thread "a-1")");
    EXPECT_EQ(after(1h), "");
    worker = {.name = "a-1", .busy = true, .serial = 1};
    EXPECT_EQ(after(40s), R"(pool "a": a task with no label has run for 40s on thread "a-1")");
}

TEST_F(Episodes, StuckTaskIsNotReportedAgainAfterItRanAnotherInPlace) {
    worker_info& worker = pool.workers.emplace_back(worker_info{.name = "a-1", .busy = true});
    EXPECT_NE(after(30s), "");
    const worker_info outer = std::exchange(worker, {.name = "a-1", .busy = true, .serial = 1});
    EXPECT_EQ(after(1s), "");
    worker = outer;
    EXPECT_EQ(after(1s), "");
}

TEST_F(Episodes, QueueThatMovesIsNotStarved) {
    pool.stats.queued = 9;
    for (int look = 0; look < 5; ++look) {
        ++pool.stats.completed;
        EXPECT_EQ(after(1min), "");
    }
}

TEST_F(Episodes, StarvationCountsFromTheFirstQueuedTaskAndEndsWithProgress) {
    EXPECT_EQ(after(1h), "");
    pool.stats.queued = 2;
    for (int episode = 0; episode < 2; ++episode) {
        EXPECT_EQ(after(1h), "");
        EXPECT_EQ(after(30s), R"(pool "a": 2 tasks queued, and none completed in 30s)");
        EXPECT_EQ(after(1h), "");
        ++pool.stats.completed;
    }
}

TEST_F(Episodes, RejectionsAreOneEpisodeUntilACalm) {
    EXPECT_EQ(after(1s), "");
    pool.stats.rejected += 3;
    EXPECT_EQ(after(1s), R"(pool "a": 3 tasks rejected)");
    for (int burst = 0; burst < 3; ++burst) {
        EXPECT_EQ(after(59s), "");
        pool.stats.rejected += 1'000'000;
        EXPECT_EQ(after(1s), "");
    }
    EXPECT_EQ(after(60s), "");
    ++pool.stats.rejected;
    EXPECT_EQ(after(1s), R"(pool "a": 1 task rejected)");
}

TEST_F(Episodes, LookThatRunsOutOfMemoryLosesNoAlertAndInventsNone) {
    pool.workers.push_back({.name = "a-1", .busy = true, .busy_for = 1h});
    const std::vector pools{pool};
    for (std::size_t nth = 1;; ++nth) {
        ops::episode_tracker fresh({}, pools);
        {
            const failing_allocation fault(nth);
            if (!thrown_by<std::bad_alloc>([&] { return fresh.observe(pools, now); })) break;
        }
        const std::vector<alert> raised = fresh.observe(pools, now);
        ASSERT_EQ(raised.size(), 1U) << nth;
        EXPECT_EQ(raised[0].kind, alert_kind::stuck_task);
    }
}

TEST(Watchdog, LooksAgainAfterATimeWithoutMemory) {
    thread_pool pool({.core_threads = 1, .queue = queue::handoff()});
    const gate hold;
    hold.occupy(pool);
    const journal<alert> alerts;
    const ops::watchdog dog({.check_every = 1ms, .on_alert = [=](const alert& raised) { alerts.add(raised); }});
    {
        const failing_allocation fault(1, true, allocating::other_threads);
        ASSERT_TRUE(eventually([&] { return fault.happened(); }));
    }
    EXPECT_FALSE(pool.try_execute([] {}));
    EXPECT_TRUE(eventually([&] { return alerts.size() == 1; }));
}

TEST(Watchdog, AnExceptionFromOnAlertGoesToStderrWithTheAlert) {
    thread_pool first({.name = "first", .core_threads = 1, .queue = queue::handoff()});
    thread_pool second({.name = "second", .core_threads = 1, .queue = queue::handoff()});
    const gate hold;
    const journal<std::string> calls;
    testing::internal::CaptureStderr();
    {
        const ops::watchdog dog({.check_every = 1ms, .on_alert = [=](const alert& raised) {
                                     calls.add(raised.pool_name);
                                     if (raised.pool_name == "first") throw std::runtime_error("no pager");
                                     throw 7;
                                 }});
        for (thread_pool* pool : {&first, &second}) {
            hold.occupy(*pool);
            EXPECT_FALSE(pool->try_execute([] {}));
        }
        EXPECT_TRUE(eventually([&] { return calls.size() == 2; }));
    }
    const std::string written = testing::internal::GetCapturedStderr();
    EXPECT_TRUE(contains(written, "weir: pool \"first\": 1 task rejected; on_alert threw \"no pager\"\n"));
    EXPECT_TRUE(contains(written, "weir: pool \"second\": 1 task rejected; on_alert threw\n"));
}

TEST(Watchdog, AlertKindsHaveNames) {
    EXPECT_EQ(to_string(alert_kind::stuck_task), "stuck_task");
    EXPECT_EQ(to_string(alert_kind::starved_queue), "starved_queue");
    EXPECT_EQ(to_string(alert_kind::rejections), "rejections");
}

TEST(Watchdog, ReportsEachKindOfTroubleInARealPoolOnce) {
    const journal<alert> alerts;
    const ops::watchdog dog({.stuck_after = 20ms, .starved_after = 20ms, .on_alert = [=](const alert& raised) {
                                 alerts.add(raised);
                                 throw std::runtime_error("the watchdog goes on after this");
                             }});
    thread_pool pool({.name = "orders", .core_threads = 1, .queue = queue::bounded(1)});
    const gate hold;
    block_worker(pool, hold, "invoice");
    ASSERT_TRUE(eventually([&] { return alerts.size() == 1; }));
    pool.execute([] {});
    ASSERT_TRUE(eventually([&] { return alerts.size() == 2; }));
    EXPECT_FALSE(pool.try_execute([] {}));
    ASSERT_TRUE(eventually([&] { return alerts.size() == 3; }));
    std::this_thread::sleep_for(3 * a_moment);

    const std::vector<alert> raised = alerts.entries();
    ASSERT_EQ(raised.size(), 3U);
    EXPECT_EQ(raised[0].kind, alert_kind::stuck_task);
    EXPECT_EQ(raised[0].pool_name + " " + raised[0].thread_name + " " + raised[0].label, "orders orders-1 invoice");
    EXPECT_GE(raised[0].age, 20ms);
    EXPECT_EQ(raised[1].kind, alert_kind::starved_queue);
    EXPECT_EQ(raised[2].kind, alert_kind::rejections);
    EXPECT_EQ(raised[2].tasks, 1U);
}

TEST(Watchdog, StopsAtOnceHoweverRarelyItLooks) {
    constexpr auto never = std::chrono::hours::max();
    const auto start = std::chrono::steady_clock::now();
    static_cast<void>(ops::watchdog({.stuck_after = never, .starved_after = never, .check_every = never}));
    EXPECT_LT(std::chrono::steady_clock::now() - start, patience);
}

TEST(Watchdog, NamesADurationThatIsNotAboveZero) {
    EXPECT_TRUE(contains(message_thrown_by<std::invalid_argument>([] { return ops::watchdog({.stuck_after = 0s}); }),
                         "stuck_after must be above zero"));
}

}  // namespace
}  // namespace weir::test::watching
