// A task that waits for a future on one of the pool's own workers.
#include "support/busy_pool.hpp"
#include "support/eventually.hpp"
#include "support/every_queue.hpp"
#include "support/journal.hpp"
#include "support/pool_views.hpp"
#include "support/sample_tasks.hpp"
#include "support/thrown.hpp"

#include <weir/thread_pool.hpp>

#include <gtest/gtest.h>

#include <chrono>
#include <functional>
#include <string>
#include <thread>
#include <vector>

namespace weir::test {
namespace {

using namespace std::chrono_literals;

void on_worker(const thread_pool& pool, const std::function<void()>& body) {
    pool.submit(body).get_for(patience);
}

int fibonacci_on(const thread_pool& pool, int n) {
    if (n < 2) return n;
    future<int> first = pool.submit([&pool, n] { return fibonacci_on(pool, n - 1); });
    return fibonacci_on(pool, n - 2) + first.get();
}

class WaitingOnAWorker : public queue_test {};

INSTANTIATE_TEST_SUITE_P(, WaitingOnAWorker, testing::Values("unbounded", "preallocated", "priority", "custom"),
                         queue_name);

TEST_P(WaitingOnAWorker, RunsTheAwaitedTaskAndNoOtherAndFreesItsPlace) {
    busy_pool busy({.core_threads = 0, .queue = queue_for(3)});
    on_worker(busy.pool, [&] {
        busy.offer({1});
        const future<void> awaited = busy.submit(2);
        busy.offer({3});
        awaited.wait();
        EXPECT_EQ(busy.order.entries(), std::vector{2});
        EXPECT_EQ(threads_and_queued(busy.pool), "1/2");
        busy.offer({4});
    });
    EXPECT_EQ(busy.finish(), (std::vector{2, 1, 3, 4}));
    EXPECT_EQ(counters(busy.pool), "submitted 5, completed 5");
}

TEST_P(WaitingOnAWorker, RecursiveTasksFinishOnAFullPool) {
    for (const std::size_t threads : {1U, 3U}) {
        const thread_pool pool({.core_threads = threads, .queue = queue_for(1000)});
        on_worker(pool, [&] { EXPECT_EQ(fibonacci_on(pool, 14), 377); });
    }
}

TEST(InPlace, WorksThroughASharedFutureAHandleAndAnExecutor) {
    const thread_pool pool = single_thread_pool();
    on_worker(pool, [&] {
        EXPECT_EQ(pool.submit(seven).share().get(), 7);
        EXPECT_EQ(pool.get_executor().submit(seven).get(), 7);
        pool.submit(seven).handle().wait();
    });
}

TEST(InPlace, WorksAfterShutdown) {
    thread_pool pool = single_thread_pool();
    on_worker(pool, [&] {
        future<int> inner = pool.submit(seven);
        pool.shutdown();
        EXPECT_EQ(inner.get(), 7);
    });
    EXPECT_TRUE(pool.await_termination(patience));
}

TEST(InPlace, WorksForAFutureThatATaskReturned) {
    const thread_pool pool = single_thread_pool();
    on_worker(pool, [&] { EXPECT_EQ(pool.submit([&] { return pool.submit(seven); }).get(), 7); });
}

TEST(InPlace, TaskGetsItsOwnHooks) {
    const journal<std::string> events;
    thread_pool pool({.core_threads = 1,
                      .hooks = {.before_task = [&](const task_info& info) { events.add(info.label); },
                                .after_task = [&](const task_info& info,
                                                  const auto& error) { events.add(error ? "failed" : info.label); }}});
    const std::function<void()> outer = [&] {
        EXPECT_THROW(pool.submit(boom, {.label = "inner"}).get(), std::runtime_error);
        EXPECT_EQ(pool.stats().active_threads, 1U);
    };
    pool.execute(outer, {.label = "outer"});
    pool.wait_idle();
    EXPECT_EQ(events.entries(), (std::vector<std::string>{"outer", "inner", "failed", "outer"}));
    EXPECT_EQ(counters(pool), "submitted 2, completed 2, failed 1");
}

TEST(InPlace, TaskHasItsOwnStopState) {
    busy_pool busy;
    task_handle outer;
    task_handle inner;
    const std::function<void()> body = [&] {
        const future<void> cancels_itself = busy.pool.submit(std::function<void()>([&] { inner.cancel(); }));
        inner = cancels_itself.handle();
        inner.wait();
        EXPECT_FALSE(this_task::stop_requested());
        outer.cancel();
        EXPECT_FALSE(busy.pool.submit(stop_was_requested).get());
        busy.order.add(this_task::stop_requested() ? 1 : 0);
    };
    outer = busy.pool.submit(body).handle();
    EXPECT_EQ(busy.finish(), std::vector{1});
}

TEST(InPlace, ShutdownNowStopsBothTasks) {
    thread_pool pool = single_thread_pool();
    on_worker(pool, [&] {
        const std::stop_token outer = this_task::stop_token();
        const std::function<void()> inner = [&] {
            const std::stop_token token = this_task::stop_token();
            pool.shutdown_now();
            EXPECT_TRUE(token.stop_requested());
        };
        pool.submit(inner).get();
        EXPECT_TRUE(outer.stop_requested());
    });
}

TEST(InPlace, ExpiredTaskIsDroppedInstead) {
    const thread_pool pool = single_thread_pool();
    on_worker(pool,
              [&] { EXPECT_EQ(cancellation_of(pool.submit(seven, {.expires_after = 0s})), cancel_reason::expired); });
}

TEST(InPlace, NeverHappensForATimedWait) {
    const thread_pool pool = single_thread_pool();
    on_worker(pool, [&] { EXPECT_THROW(pool.submit(seven).get_for(1ms), timeout_error); });
}

// Has `waiter` wait for `awaited`, and sees that it has to.
void expect_no_run_in_place(const thread_pool& waiter, const std::function<future<int>()>& make_awaited) {
    const journal<task_handle> awaited;
    future<void> waiting = waiter.submit(std::function<void()>([&] {
        future<int> result = make_awaited();
        awaited.add(result.handle());
        result.wait();
    }));
    ASSERT_TRUE(eventually([&] { return awaited.size() == 1; }));
    std::this_thread::sleep_for(a_moment);
    EXPECT_TRUE(awaited.entries()[0].cancel_if_pending());
    waiting.get();
}

TEST(InPlace, NeverHappensWhenSwitchedOff) {
    const thread_pool pool({.core_threads = 1, .run_awaited_in_place = false});
    expect_no_run_in_place(pool, [&] { return pool.submit(seven); });
}

TEST(InPlace, NeverHappensForAnotherPoolsTaskEvenAtTheSamePlaceInTheQueue) {
    const busy_pool other;
    const thread_pool pool = single_thread_pool();
    expect_no_run_in_place(pool, [&] {
        pool.submit(nothing);
        return other.pool.submit(seven);
    });
}

}  // namespace
}  // namespace weir::test
