#include "support/busy_pool.hpp"
#include "support/error_log.hpp"
#include "support/eventually.hpp"
#include "support/flaky_factory.hpp"
#include "support/gate.hpp"
#include "support/pool_views.hpp"
#include "support/sample_tasks.hpp"
#include "support/thrown.hpp"

#include <weir/thread_pool.hpp>

#include <gtest/gtest.h>

#include <chrono>
#include <thread>
#include <vector>

namespace weir::test {
namespace {

using namespace std::chrono_literals;

TEST(Admission, NoThreadExistsBeforeTheFirstTask) {
    const flaky_factory threads;
    thread_pool pool({.core_threads = 4, .thread_factory = threads.factory()});
    EXPECT_EQ(threads_and_queued(pool), "0/0");
    pool.close();
    EXPECT_EQ(threads.calls(), 0U);
}

TEST(Admission, FillsTheCoreThenTheQueueThenTheMaximumAndThenRejects) {
    const thread_pool pool({.core_threads = 2, .max_threads = 4, .queue = queue::bounded(2)});
    const gate hold;
    for (const char* expected : {"1/0", "2/0", "2/1", "2/2", "3/2", "4/2"}) {
        pool.execute(hold.blocker());
        EXPECT_EQ(threads_and_queued(pool), expected);
    }
    EXPECT_EQ(rejection_of([&] { pool.execute(nothing); }), reject_reason::saturated);
    EXPECT_EQ(threads_and_queued(pool), "4/2");
}

TEST(Admission, StartsACoreWorkerEvenIfAnotherIsIdle) {
    thread_pool pool({.name = "p", .core_threads = 2});
    EXPECT_EQ(pool.submit(worker_name).get(), "p-1");
    pool.wait_idle();
    EXPECT_EQ(pool.submit(worker_name).get(), "p-2");
}

TEST(Admission, TaskOnAnExtraThreadOvertakesTheQueue) {
    busy_pool busy({.max_threads = 2, .queue = queue::bounded(2)});
    busy.offer({1, 2, 3});
    ASSERT_TRUE(eventually([&] { return busy.order.size() == 3; }));
    EXPECT_EQ(busy.finish(), (std::vector{3, 1, 2}));
}

TEST(Admission, PoolWithNoCoreStartsOneWorkerForItsQueue) {
    const thread_pool pool({.core_threads = 0, .max_threads = 10, .queue = queue::bounded(100)});
    const gate hold;
    hold.occupy(pool);
    for (int i = 0; i < 9; ++i) pool.execute(nothing);
    EXPECT_EQ(threads_and_queued(pool), "1/9");
}

TEST(Admission, UnboundedQueueNeverReachesTheMaximumAndOneWarningNamesTheCure) {
    busy_pool busy({.name = "orders", .core_threads = 2, .max_threads = 8});
    busy.offer({1, 2, 3});
    EXPECT_EQ(threads_and_queued(busy.pool), "2/3");
    busy.pool.reconfigure({.max_threads = 9});
    ASSERT_EQ(busy.errors.size(), 1U);
    const error_report warning = busy.errors.reports()[0];
    EXPECT_EQ(warning.kind, error_kind::misconfigured);
    EXPECT_EQ(warning.pool_name, "orders");
    EXPECT_TRUE(contains(warning.message, "growth::threads_first"));
}

TEST(Admission, WarnsOnlyIfTheMaximumIsOutOfReach) {
    const auto warnings = [](pool_options options, const pool_changes& changes = {}) {
        const error_log errors;
        options.on_error = errors.handler();
        thread_pool pool(std::move(options));
        pool.reconfigure(changes);
        pool.submit(nothing).get();
        return errors.size();
    };
    EXPECT_EQ(warnings({.core_threads = 0, .max_threads = 1}), 0U);
    EXPECT_EQ(warnings({.core_threads = 3, .max_threads = 3}), 0U);
    EXPECT_EQ(warnings({.core_threads = 1, .max_threads = 3, .growth = growth::threads_first}), 0U);
    EXPECT_EQ(warnings({.core_threads = 1, .max_threads = 3, .queue = queue::priority(5)}), 0U);
    EXPECT_EQ(warnings({.core_threads = 1, .max_threads = 3, .queue = queue::priority()}), 1U);
    EXPECT_EQ(warnings({.core_threads = 0, .max_threads = 2}), 1U);
    EXPECT_EQ(warnings({.core_threads = 1}, {.max_threads = 2}), 1U);
}

TEST(Admission, ThreadsFirstReachesTheMaximumBeforeItQueues) {
    const thread_pool pool(
        {.core_threads = 0, .max_threads = 3, .growth = growth::threads_first, .queue = queue::bounded(1)});
    const gate hold;
    for (const char* expected : {"1/0", "2/0", "3/0", "3/1"}) {
        pool.execute(hold.blocker());
        EXPECT_EQ(threads_and_queued(pool), expected);
    }
    EXPECT_FALSE(pool.try_execute(nothing));
}

TEST(Admission, ThreadsFirstClaimsEachIdleWorkerOnceBeforeItStartsAnother) {
    thread_pool pool({.core_threads = 2, .max_threads = 9, .growth = growth::threads_first});
    pool.prestart_all_core_threads();
    pool.wait_idle();
    const gate hold;
    for (int i = 0; i < 3; ++i) pool.execute(hold.blocker());
    ASSERT_TRUE(hold.await_arrivals(3));
    EXPECT_EQ(threads_and_queued(pool), "3/0");
}

TEST(Admission, HandOffAcceptsATaskOnlyForAnIdleWorker) {
    thread_pool pool({.core_threads = 1, .queue = queue::handoff()});
    pool.prestart_core_thread();
    pool.wait_idle();
    const gate hold;
    EXPECT_TRUE(pool.try_execute(hold.blocker()));
    EXPECT_FALSE(pool.try_execute(nothing));
    EXPECT_EQ(threads_and_queued(pool), "1/0");
}

TEST(Admission, TryCallsSkipTheOverloadPolicy) {
    const overload never_called = overload::custom([](task, const rejected_error&) { ADD_FAILURE(); });
    for (const overload& policy : {overload::caller_runs, overload::discard_oldest, overload::block, never_called}) {
        busy_pool busy({.queue = queue::bounded(1), .on_overload = policy});
        EXPECT_TRUE(busy.pool.try_execute(busy.order.adds(1)));
        EXPECT_FALSE(busy.pool.try_execute(busy.order.adds(2)));
        EXPECT_FALSE(busy.pool.try_submit(busy.order.adds(3)));
        EXPECT_EQ(busy.finish(), std::vector{1});
        EXPECT_EQ(counters(busy.pool), "submitted 4, completed 2, rejected 2");
    }
}

TEST(Admission, RefusedTaskIsIntactAndCanBeOfferedAgain) {
    busy_pool busy({.queue = queue::bounded(1)});
    busy.offer({1});
    auto [work, result] = make_task(seven);
    EXPECT_FALSE(busy.pool.try_execute(work));
    EXPECT_EQ(result.status(), task_status::pending);
    busy.finish();
    EXPECT_TRUE(busy.pool.try_execute(work));
    EXPECT_EQ(result.get(), 7);
}

TEST(Admission, PriorityOnAQueueThatIgnoresItIsReportedOnce) {
    busy_pool busy;
    for (const int number : {1, 2, 3}) busy.submit(number, {.priority = number});
    EXPECT_EQ(busy.finish(), (std::vector{1, 2, 3}));
    ASSERT_EQ(busy.errors.size(), 1U);
    EXPECT_EQ(busy.errors.count(error_kind::misconfigured), 1U);
    EXPECT_TRUE(contains(busy.errors.reports()[0].message, "priority"));
}

TEST(Admission, TaskThatExpiresInTheQueueIsDroppedWhenItsTurnComes) {
    busy_pool busy;
    future<void> late = busy.submit(1, {.expires_after = 1ms});
    busy.pool.execute(busy.order.adds(2), {.expires_after = 1ms});
    busy.submit(3, {.expires_after = 1h});
    std::this_thread::sleep_for(2ms);
    EXPECT_EQ(busy.finish(), std::vector{3});
    EXPECT_EQ(cancellation_of(late), cancel_reason::expired);
    EXPECT_EQ(counters(busy.pool), "submitted 4, completed 2, dropped 2");
}

TEST(Prestart, StartsOneIdleWorkerAtATimeUpToTheCore) {
    thread_pool pool({.core_threads = 2, .max_threads = 6, .queue = queue::bounded(1)});
    EXPECT_TRUE(pool.prestart_core_thread());
    EXPECT_EQ(threads_and_queued(pool), "1/0");
    EXPECT_TRUE(pool.prestart_core_thread());
    EXPECT_FALSE(pool.prestart_core_thread());
    EXPECT_EQ(threads_and_queued(pool), "2/0");
    EXPECT_EQ(counters(pool), "");
}

TEST(Prestart, AllStartsOnlyTheMissingOnes) {
    busy_pool busy({.max_threads = 6, .queue = queue::bounded(1)});
    EXPECT_EQ(busy.pool.prestart_all_core_threads(), 0U);
    busy.pool.reconfigure({.core_threads = 4});
    EXPECT_EQ(busy.pool.prestart_all_core_threads(), 3U);
    EXPECT_EQ(threads_and_queued(busy.pool), "4/0");
}

TEST(Prestart, AfterShutdownWorksOnlyWhileTasksAreQueued) {
    for (const bool queued : {false, true}) {
        const flaky_factory threads;
        thread_pool pool({.core_threads = 2, .thread_factory = threads.factory(), .on_error = error_log().handler()});
        const gate hold;
        hold.occupy(pool);
        threads.refuse();
        if (queued) pool.execute(nothing);
        threads.allow();
        pool.shutdown();
        EXPECT_EQ(pool.prestart_core_thread(), queued);
    }
}

}  // namespace
}  // namespace weir::test
