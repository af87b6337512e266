// strand and limited, and how their runners get on with the executor below.
#include <weir/inline_executor.hpp>
#include <weir/limited.hpp>
#include <weir/manual_executor.hpp>
#include <weir/strand.hpp>
#include <weir/thread_pool.hpp>

#include "support/allocations.hpp"
#include "support/capture_probe.hpp"
#include "support/error_log.hpp"
#include "support/gate.hpp"
#include "support/journal.hpp"
#include "support/process.hpp"
#include "support/thrown.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <stdexcept>
#include <system_error>
#include <thread>
#include <vector>

namespace weir::test {
namespace {

using namespace std::chrono_literals;

static_assert(std::is_convertible_v<strand, executor> && std::is_convertible_v<limited, executor>);
static_assert(!std::is_constructible_v<strand, thread_pool>, "a temporary pool would close at once");

/// One worker, which is busy, and a queue with room for one task.
class AdapterOnATightPool : public testing::Test {
protected:
    AdapterOnATightPool() { hold.occupy(pool); }

    void fill(const overload& policy) {
        pool.reconfigure({.on_overload = policy});
        pool.execute([] {});
    }

    error_log errors;
    thread_pool pool{{.name = "tight", .core_threads = 1, .queue = queue::bounded(1), .on_error = errors.handler()}};
    strand serial{pool};
    gate hold;
};

TEST(Adapter, BadArgumentsAreNamed) {
    const auto message = [](auto make) { return message_thrown_by<std::invalid_argument>(make); };
    EXPECT_TRUE(contains(message([] { return strand(executor()); }), "strand: the executor is empty"));
    EXPECT_TRUE(contains(message([] { return strand(inline_executor(), {.capacity = 0}); }), "capacity is 0"));
    EXPECT_TRUE(contains(message([] { return limited(inline_executor(), 0); }), "limited: limit is 0"));
}

TEST(Adapter, RejectsPastItsCapacityUntilATaskStarts) {
    manual_executor below;
    const strand serial(below, {.capacity = 2});
    serial.execute([&] {
        EXPECT_EQ(serial.queued(), 1U);
        EXPECT_TRUE(serial.try_execute([] {}));
        EXPECT_FALSE(serial.try_execute([] {}));
    });
    serial.execute([] {});
    const auto error = thrown_by<rejected_error>([&] { serial.execute([] {}); });
    ASSERT_TRUE(error);
    EXPECT_EQ(error->reason(), reject_reason::saturated);
    EXPECT_EQ(error->pool_name(), "strand");
    EXPECT_EQ(error->stats().queued, 2U);
    below.run_all();
    EXPECT_EQ(serial.queued(), 0U);
}

TEST(Adapter, SendsNoMoreRunnersThanItsLimitOrItsTasks) {
    manual_executor below;
    const limited three(below, 3);
    EXPECT_EQ(below.pending(), 0U);
    for (const std::size_t runners : {1U, 2U, 3U, 3U}) {
        three.execute([] {});
        EXPECT_EQ(below.pending(), runners);
    }
    below.run_all();
}

TEST(Adapter, LimitHoldsUnderManySubmitters) {
    thread_pool pool = fixed_pool(4);
    for (const int limit : {1, 2}) {
        const limited few(pool, static_cast<std::size_t>(limit));
        std::atomic<int> inside = 0;
        const auto visit = [&] {
            EXPECT_LE(++inside, limit);
            --inside;
        };
        std::vector<std::jthread> submitters(3);
        for (auto& submitter : submitters) {
            submitter = std::jthread([&] {
                for (int i = 0; i < 2000; ++i) few.execute(visit);
            });
        }
        submitters.clear();
        few.wait_idle();
    }
}

TEST(Adapter, WaitIdleCoversTheRunningTaskAndItsCaptures) {
    thread_pool pool = fixed_pool(1);
    const strand serial(pool);
    const capture_probe probe;
    const gate hold;
    EXPECT_TRUE(serial.wait_idle_for(0s));
    serial.execute([wait = hold.blocker(), token = probe.token()] { wait(); });
    ASSERT_TRUE(hold.await_arrivals(1));
    EXPECT_FALSE(serial.wait_idle_for(1ms));
    hold.open();
    serial.wait_idle();
    EXPECT_EQ(probe.alive(), 0);
}

TEST(Adapter, KnowsItsOwnTasksAndRefusesToWaitInOne) {
    const strand outer(inline_executor{});
    const strand inner(inline_executor{});
    const auto look = [&] {
        EXPECT_TRUE(outer.running_in_this_thread());
        EXPECT_TRUE(inner.running_in_this_thread());
        outer.wait_idle();
    };
    EXPECT_THROW(outer.submit([&] { inner.submit(look).get(); }).get(), std::system_error);
    EXPECT_FALSE(outer.running_in_this_thread());
}

TEST(Adapter, BacklogRunsAfterTheLastCopyIsGone) {
    manual_executor below;
    future<int> result = strand(below).submit([] { return 7; });
    below.run_all();
    EXPECT_EQ(result.get(), 7);
}

TEST(Adapter, StrandsBacklogOfPlainTasksKeepsItsOrderAndCountsPastAFailure) {
    const error_log errors;
    std::vector<int> order;
    thread_pool pool({.core_threads = 1, .on_error = errors.handler()});
    const strand serial(pool);
    const gate hold;
    hold.occupy(pool);
    for (int i = 0; i < 1000; ++i) {
        serial.execute([&order, i] {
            order.push_back(i);
            if (i % 100 == 50) throw std::range_error("no");
        });
    }
    hold.open();
    pool.wait_idle();
    EXPECT_EQ(order.size(), 1000U);
    EXPECT_TRUE(std::ranges::is_sorted(order));
    EXPECT_EQ(errors.count(error_kind::task_failed), 10U);
    const pool_stats counts = pool.stats();
    EXPECT_EQ(counts.submitted, 1001U);
    EXPECT_EQ(counts.completed, 1001U);
    EXPECT_EQ(counts.failed, 10U);
}

TEST(Adapter, StrandStartsNoPlainTaskAfterShutdownNow) {
    int runs = 0;
    thread_pool pool({.core_threads = 1});
    const strand serial(pool);
    const gate hold;
    hold.occupy(pool);
    for (int i = 0; i < 20; ++i) {
        serial.execute([&] {
            if (++runs == 5) pool.shutdown_now();
        });
    }
    hold.open();
    ASSERT_TRUE(pool.await_termination(patience));
    EXPECT_EQ(runs, 5);
}

TEST(Adapter, BusyStrandLetsOtherTasksHaveTheThread) {
    thread_pool pool = fixed_pool(1);
    const strand serial(pool);
    bool other_ran = false;
    std::function<void()> again = [&] {
        if (!other_ran) serial.execute(again);
    };
    serial.execute(again);
    pool.execute([&] { other_ran = true; });
    EXPECT_TRUE(serial.wait_idle_for(patience));
}

TEST(Adapter, ChainOfTasksOverTheInlineExecutorDoesNotRecurse) {
    const strand serial(inline_executor{});
    int left = 100'000;
    std::function<void()> again = [&] {
        if (--left > 0) serial.execute(again);
    };
    serial.execute(again);
    EXPECT_EQ(left, 0);
}

TEST(Adapter, WaitingWorkerDoesNotRunAStrandsTaskInPlace) {
    thread_pool pool = fixed_pool(2);
    const strand serial(pool);
    const gate hold;
    hold.occupy(serial);
    future<void> waiter = pool.submit([&] { serial.submit([] {}).get(); });
    EXPECT_EQ(waiter.wait_for(a_moment), std::future_status::timeout);
    hold.open();
    waiter.get();
}

TEST(Adapter, RunnerHasThePriorityOfItsFirstTask) {
    thread_pool pool({.core_threads = 1, .queue = queue::priority()});
    const journal<int> order;
    const gate hold;
    hold.occupy(pool);
    pool.execute(order.adds(2), {.priority = 2});
    strand(pool).execute(order.adds(3), {.priority = 3});
    hold.open();
    pool.wait_idle();
    EXPECT_EQ(order.entries(), (std::vector{3, 2}));
}

TEST(Adapter, StrandThatFeedsItselfDoesNotKeepAPoolFromClosing) {
    thread_pool pool = fixed_pool(1);
    const strand serial(pool);
    std::optional<reject_reason> refusal;
    std::function<void()> again = [&] { refusal = rejection_of([&] { serial.execute(again); }); };
    serial.execute(again);
    pool.close();
    EXPECT_EQ(refusal, reject_reason::shut_down);
}

TEST(Adapter, ShutdownNowStopsTheRunningTaskAndCancelsTheBacklog) {
    thread_pool pool = fixed_pool(1);
    const strand serial(pool);
    const gate hold;
    const gate started;
    started.open();
    hold.occupy(pool);
    future<bool> slept = serial.submit([&] { return started.wait(), this_task::sleep_for(1h); });
    future<void> same_turn = serial.submit([] { ADD_FAILURE(); });
    hold.open();
    ASSERT_TRUE(started.await_arrivals(1));
    future<void> next_turn = serial.submit([] { ADD_FAILURE(); });
    pool.shutdown_now();
    EXPECT_FALSE(slept.get());
    EXPECT_EQ(cancellation_of(same_turn), cancel_reason::shut_down);
    EXPECT_EQ(cancellation_of(next_turn), cancel_reason::shut_down);
    serial.wait_idle();
    EXPECT_EQ(serial.queued(), 0U);
}

TEST(Adapter, ShutdownNowOfAnUnrelatedPoolLeavesTheBacklogAlone) {
    thread_pool unrelated = fixed_pool(1);
    const strand serial(inline_executor{});
    const gate hold;
    unrelated.execute([&] { serial.execute(hold.blocker()); });
    ASSERT_TRUE(hold.await_arrivals(1));
    const gate ran;
    ran.open();
    serial.execute(ran.blocker());
    unrelated.shutdown_now();
    hold.open();
    unrelated.close();
    EXPECT_EQ(ran.arrivals(), 1U);
}

TEST(Adapter, MemoryStaysFlatWhileTasksAreRejected) {
    const manual_executor below;
    const strand full(below, {.capacity = 1});
    full.submit([] {});
    const strand refused(manual_executor().get_executor());
    ASSERT_FALSE(refused.try_execute([] {}));  // its block is kept for reuse
    const std::size_t before = allocated_bytes();
    for (int i = 0; i < 100'000; ++i) ASSERT_FALSE(full.try_execute([] {}) || refused.try_execute([] {}));
    EXPECT_EQ(allocated_bytes(), before);
}

TEST_F(AdapterOnATightPool, RefusedRunnerIsReportedToTheCallerWhoKeepsTheTask) {
    fill(overload::reject);
    const auto error = thrown_by<rejected_error>([&] { serial.execute([] { ADD_FAILURE(); }); });
    ASSERT_TRUE(error);
    EXPECT_EQ(error->pool_name(), "tight");
    auto [work, result] = make_task([] { return 7; });
    EXPECT_FALSE(serial.try_execute(work));
    EXPECT_EQ(serial.queued(), 0U);

    hold.open();
    pool.wait_idle();
    EXPECT_TRUE(serial.try_execute(work));
    EXPECT_EQ(result.get(), 7);
}

TEST_F(AdapterOnATightPool, TaskIsAcceptedIfAnotherRunnerWillGetToIt) {
    const limited two(pool, 2);
    two.execute([] {});
    future<int> second = two.submit([] { return 7; });
    hold.open();
    EXPECT_EQ(second.get(), 7);
}

TEST_F(AdapterOnATightPool, BacklogRunsThoughTheQueueIsFull) {
    const journal<int> order;
    serial.execute([&] {
        fill(overload::reject);
        for (int i = 0; i < 1000; ++i) serial.execute(order.adds(i));
    });
    hold.open();
    serial.wait_idle();
    EXPECT_EQ(order.size(), 1000U);
}

TEST_F(AdapterOnATightPool, CallerRunsPolicyAppliesToExecuteAndNotToTryExecute) {
    fill(overload::caller_runs);
    EXPECT_EQ(serial.submit(std::this_thread::get_id).get(), std::this_thread::get_id());
    EXPECT_FALSE(serial.try_execute([] {}));
}

TEST_F(AdapterOnATightPool, BlockedSubmitterHoldsUpNoOtherAndPromisesItNothing) {
    fill(overload::block);
    future<int> result;
    std::jthread blocked([&] { result = serial.submit([] { return 7; }); });
    std::this_thread::sleep_for(a_moment);
    EXPECT_FALSE(serial.try_execute([] {}));
    hold.open();
    blocked.join();
    EXPECT_EQ(result.get(), 7);
}

TEST_F(AdapterOnATightPool, DiscardPolicyCancelsTheNewTask) {
    fill(overload::discard);
    EXPECT_EQ(cancellation_of(serial.submit([] { ADD_FAILURE(); })), cancel_reason::discarded);
}

TEST_F(AdapterOnATightPool, DiscardOldestCostsAStrandOneTask) {
    future<void> lost = serial.submit([] { ADD_FAILURE(); });
    future<int> kept = serial.submit([] { return 7; });
    fill(overload::discard_oldest);
    EXPECT_EQ(cancellation_of(lost), cancel_reason::discarded);
    EXPECT_EQ(pool.stats().dropped, 1U);
    hold.open();
    EXPECT_EQ(kept.get(), 7);
    EXPECT_EQ(errors.size(), 0U);
}

TEST_F(AdapterOnATightPool, RunnerThatIsHandedBackStillRunsTheBacklog) {
    future<int> first = serial.submit([] { return 1; });
    future<int> second = serial.submit([] { return 2; });
    for (task& runner : pool.shutdown_now()) runner();
    EXPECT_EQ(first.get() + second.get(), 3);
}

}  // namespace
}  // namespace weir::test
