#include "support/busy_pool.hpp"
#include "support/error_log.hpp"
#include "support/eventually.hpp"
#include "support/flaky_factory.hpp"
#include "support/gate.hpp"
#include "support/journal.hpp"
#include "support/newest_first.hpp"
#include "support/pool_views.hpp"
#include "support/sample_tasks.hpp"
#include "support/thrown.hpp"
#include "sys/platform.hpp"

#include <weir/thread_pool.hpp>

#include <gtest/gtest.h>

#include <chrono>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

namespace weir::test {
namespace {

using namespace std::chrono_literals;

TEST(ThreadFactory, IsToldWhichWorkerItMakesAndMayUseAStandardThread) {
    const std::size_t stack = detail::sys::limits().smallest_stack == 0 ? 0 : 1U << 20;
    const journal<thread_info> asked;
    const auto factory = [&](const thread_info& info, task body) {
        asked.add(info);
        return std::thread(std::move(body));
    };
    thread_pool pool(
        {.name = "p", .core_threads = 2, .thread_attributes = {.stack_size = stack}, .thread_factory = factory});
    pool.prestart_core_thread();
    EXPECT_EQ(pool.submit(worker_name).get(), "p-2");
    const thread_info second = asked.entries().at(1);
    EXPECT_TRUE(second.name == "p-2" && second.pool_name == "p" && second.index == 2);
    EXPECT_EQ(second.attributes.stack_size, stack);
}

TEST(ThreadFactory, MayWrapTheBody) {
    const journal<int> order;
    const auto factory = [&](const thread_info&, task body) {
        return std::thread([&order, body = std::move(body)]() mutable {
            order.add(1);
            body();
            order.add(3);
        });
    };
    single_thread_pool(factory).execute(order.adds(2));
    EXPECT_EQ(order.entries(), (std::vector{1, 2, 3}));
}

TEST(ThreadFactory, FailureWithNoWorkerRejectsTheTaskAndThePoolRecovers) {
    for (const queue& kind : {queue::unbounded(), queue::handoff(), queue::priority(), newest_first::holding(1)}) {
        for (const overload& policy : {overload::reject, overload::block}) {
            const flaky_factory threads;
            busy_pool busy(
                {.core_threads = 0, .queue = kind, .on_overload = policy, .thread_factory = threads.factory()});
            threads.refuse();
            EXPECT_EQ(rejection_of([&] { busy.offer({1}); }), reject_reason::no_thread);
            EXPECT_EQ(threads_and_queued(busy.pool), "0/0");
            EXPECT_EQ(busy.pool.stats().largest_threads, 0U);
            EXPECT_EQ(busy.errors.count(error_kind::thread_start_failed), threads.failures());
            threads.allow();
            busy.offer({2});
            EXPECT_EQ(busy.finish(), std::vector{2});
            EXPECT_EQ(counters(busy.pool), "submitted 2, completed 1, rejected 1");
        }
    }
}

TEST(ThreadFactory, FailureWithAWorkerAliveQueuesTheTask) {
    for (const growth order : {growth::queue_first, growth::threads_first}) {
        const flaky_factory threads;
        threads.refuse(1);
        const error_log errors;
        thread_pool pool(
            {.core_threads = 50, .growth = order, .thread_factory = threads.factory(), .on_error = errors.handler()});
        for (int i = 0; i < 50; ++i) pool.execute(nothing);
        pool.close();
        EXPECT_EQ(counters(pool), "submitted 50, completed 50");
        EXPECT_EQ(pool.stats().largest_threads, 1U);
        EXPECT_THROW(std::rethrow_exception(errors.reports().at(0).error), std::system_error);
    }
}

TEST(ThreadFactory, FailureLeavesATriedTaskIntactAndPrestartsNothing) {
    const flaky_factory threads;
    threads.refuse();
    thread_pool pool({.thread_factory = threads.factory(), .on_error = error_log().handler()});
    auto [work, result] = make_task(seven);
    EXPECT_FALSE(pool.try_execute(work));
    EXPECT_FALSE(pool.prestart_core_thread());
    EXPECT_EQ(pool.prestart_all_core_threads(), 0U);
    work();
    EXPECT_EQ(result.get(), 7);
}

TEST(ThreadFactory, FailureBeyondAFullQueueGoesToTheOverloadPolicy) {
    const flaky_factory threads;
    busy_pool busy({.max_threads = 2, .queue = queue::bounded(1), .thread_factory = threads.factory()});
    threads.refuse();
    busy.offer({1});
    EXPECT_EQ(rejection_of([&] { busy.offer({2}); }), reject_reason::no_thread);
    busy.pool.reconfigure({.on_overload = overload::caller_runs});
    busy.offer({3});
    EXPECT_EQ(busy.finish(), (std::vector{3, 1}));
}

TEST(ThreadFactory, LastWorkerStaysWhenItsReplacementCannotStart) {
    const flaky_factory threads;
    busy_pool busy({.name = "p", .thread_factory = threads.factory(), .replace_worker_on_error = true});
    threads.refuse();
    busy.pool.execute(boom);
    future<std::string> next = busy.pool.submit(worker_name);
    busy.finish();
    EXPECT_EQ(next.get(), "p-1");
}

TEST(ThreadFactory, TasksQueuedBehindAStartThatFailsAreDroppedAndReported) {
    const gate starting;
    const error_log errors;
    const auto factory = [&](const thread_info&, task) -> thread {
        starting.wait();
        throw std::runtime_error("no thread");
    };
    thread_pool pool({.core_threads = 1, .thread_factory = factory, .on_error = errors.handler()});
    std::jthread starter([&] { EXPECT_FALSE(pool.prestart_core_thread()); });
    EXPECT_TRUE(starting.await_arrivals(1));
    future<int> stranded = pool.submit(seven);
    starting.open();
    starter.join();
    ASSERT_TRUE(stranded.ready());
    EXPECT_EQ(cancellation_of(stranded), cancel_reason::no_thread);
    EXPECT_EQ(errors.count(error_kind::task_dropped), 1U);
    EXPECT_EQ(counters(pool), "submitted 1, dropped 1");
}

TEST(ThreadFactory, ShutdownDuringAStartWaitsForItWhetherOrNotItSucceeds) {
    for (const bool succeeds : {true, false}) {
        const gate starting;
        const auto factory = [&](const thread_info& info, task body) {
            starting.wait();
            if (!succeeds) boom();
            return default_thread_factory(info, std::move(body));
        };
        thread_pool pool({.thread_factory = factory, .on_error = error_log().handler()});
        const std::jthread submitter([&] { EXPECT_EQ(pool.try_execute(nothing), succeeds); });
        EXPECT_TRUE(starting.await_arrivals(1));
        pool.shutdown();
        EXPECT_EQ(pool.state(), run_state::shutdown);
        starting.open();
        EXPECT_TRUE(pool.await_termination(patience));
        EXPECT_EQ(pool.stats().completed, succeeds ? 1U : 0U);
    }
}

TEST(ThreadFactory, OneThatReturnsNoThreadOrDropsTheBodyHasFailed) {
    const std::vector<thread_factory> broken = {
        [](const thread_info&, task) { return thread(); },
        [](const thread_info&, task) { return std::thread(); },
        [](const thread_info&, task) { return std::thread(nothing); },
    };
    for (const thread_factory& factory : broken) {
        const error_log errors;
        thread_pool pool({.thread_factory = factory, .on_error = errors.handler()});
        EXPECT_EQ(rejection_of([&] { pool.execute(nothing); }), reject_reason::no_thread);
        EXPECT_GE(errors.count(error_kind::thread_start_failed), 1U);
        pool.shutdown();
        EXPECT_TRUE(pool.await_termination(patience));
    }
}

TEST(ThreadFactory, OneThatThrowsAfterItStartedTheThreadLosesAndRepeatsNothing) {
    std::vector<std::jthread> started;
    const journal<int> runs;
    const auto factory = [&](const thread_info&, task body) -> thread {
        started.emplace_back(std::move(body));
        std::this_thread::sleep_for(2ms);
        throw std::runtime_error("too late");
    };
    thread_pool pool({.core_threads = 1, .thread_factory = factory, .on_error = error_log().handler()});
    const bool accepted = pool.try_execute(runs.adds(1));
    pool.close();
    started.clear();
    EXPECT_EQ(runs.size(), accepted ? 1U : 0U);
}

TEST(ThreadFactory, EachNthFailureLosesNoAcceptedTask) {
    for (const bool and_later : {false, true}) {
        for (std::size_t nth = 1;; ++nth) {
            const flaky_factory threads;
            and_later ? threads.refuse(nth - 1) : threads.refuse_only(nth);
            thread_pool pool({.core_threads = 2,
                              .max_threads = 4,
                              .queue = queue::bounded(2),
                              .thread_factory = threads.factory(),
                              .on_error = error_log().handler(),
                              .replace_worker_on_error = true});
            const gate hold;
            const auto waits_and_throws = [wait = hold.blocker()] {
                wait();
                boom();
            };
            std::size_t accepted = 0;
            pool.prestart_core_thread();
            for (int i = 0; i < 6; ++i) accepted += pool.try_execute(waits_and_throws) ? 1 : 0;
            pool.reconfigure({.core_threads = 5, .max_threads = 5});
            hold.open();
            ASSERT_TRUE(pool.wait_idle_for(patience));
            pool.close();
            ASSERT_EQ(hold.arrivals(), accepted) << "start " << nth << ": " << counters(pool);
            ASSERT_EQ(pool.stats().rejected, 6 - accepted);
            if (threads.failures() == 0) break;
        }
    }
}

TEST(Thread, IsJoinedOnceOrElseDetached) {
    const gate hold;
    thread joined = default_thread_factory({}, nothing);
    joined.join();
    EXPECT_FALSE(joined.joinable());
    EXPECT_THROW(joined.join(), std::system_error);
    thread replaced = std::thread(hold.blocker());
    replaced = default_thread_factory({}, hold.blocker());
    EXPECT_TRUE(replaced.joinable());
    EXPECT_TRUE(hold.await_arrivals(2));
}

}  // namespace
}  // namespace weir::test
