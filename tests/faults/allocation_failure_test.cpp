// Fails each allocation of each operation in turn.
#include "support/allocation_sweep.hpp"
#include "support/eventually.hpp"
#include "support/every_queue.hpp"
#include "support/gate.hpp"
#include "support/pool_views.hpp"
#include "support/sample_tasks.hpp"
#include "support/thrown.hpp"

#include <weir/manual_executor.hpp>
#include <weir/pool_handle.hpp>
#include <weir/task_local.hpp>
#include <weir/thread_pool.hpp>

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <thread>
#include <vector>

namespace weir::test {
namespace {

using namespace std::chrono_literals;

// Too large for a task's own storage and for a recycled block, so that it always allocates.
struct large_task {
    std::atomic<int>* runs;
    std::array<char, 700> ballast = {};

    void operator()() const { ++*runs; }
};

// A pool with one held worker and two queued tasks, and the books on every task that it accepted.
struct fault_rig {
    explicit fault_rig(const queue& kind, const overload& policy)
        : pool({.name = "a pool whose name needs the heap",
                .core_threads = 1,
                .max_threads = 2,
                .queue = kind,
                .on_overload = policy,
                .on_error = [](const error_report&) {}}) {
        results.reserve(10);
        hold.occupy(pool);
        if (kind.kind() != queue_kind::handoff) {
            submit();
            submit();
        }
    }

    void execute() {
        pool.execute(large_task{&runs}, {.priority = accepted % 2, .expires_after = 1h});
        ++accepted;
    }
    void submit() {
        results.push_back(pool.submit(large_task{&runs}));
        ++accepted;
    }
    void try_execute() {
        task work = large_task{&runs};
        try {
            accepted += pool.try_execute(work, {.priority = 1}) ? 1 : 0;
        } catch (const std::bad_alloc&) {
            lost_a_tried_task = !work;
            throw;
        }
    }
    void run_all(std::vector<task> tasks) const {
        for (task& work : tasks) work();
    }

    void audit() {
        hold.open();
        ASSERT_TRUE(pool.wait_idle_for(patience)) << counters(pool);
        if (pool.state() == run_state::running) {
            pool.reconfigure({.on_overload = overload::block});
            ASSERT_EQ(pool.submit(seven).get_for(patience), 7);
        }
        pool.shutdown();
        ASSERT_TRUE(pool.await_termination(patience));
        EXPECT_FALSE(lost_a_tried_task);
        EXPECT_EQ(runs + withdrawn + static_cast<int>(pool.stats().dropped), accepted) << counters(pool);
        for (const future<void>& result : results) EXPECT_TRUE(result.ready());
    }

    std::atomic<int> runs = 0;
    int accepted = 0;
    int withdrawn = 0;
    bool lost_a_tried_task = false;
    std::vector<future<void>> results;
    thread_pool pool;
    gate hold;
};

// Returns whether the fault happened. A failed thread start reaches the caller as a rejection.
bool offer_with_fault(std::size_t nth, bool and_later, const std::function<void()>& operation) {
    return run_with_fault(nth, and_later, [&] { rejection_of(operation); });
}

class NoMemory : public queue_test {
protected:
    static std::size_t sweep(void (*operation)(fault_rig&), const overload& policy = overload::reject) {
        return for_each_fault([&](std::size_t nth, bool and_later) {
            fault_rig rig(queue_for(3), policy);
            const bool happened = offer_with_fault(nth, and_later, [&] { operation(rig); });
            rig.audit();
            return happened;
        });
    }
};

INSTANTIATE_TEST_SUITE_P(, NoMemory,
                         testing::Values("unbounded", "preallocated", "handoff", "priority", "custom", "delay_bounded"),
                         queue_name);

TEST_P(NoMemory, ForAPoolAndItsFirstTaskLeaksNothing) {
    const queue kind = queue_for(600);
    const auto life = [&] {
        const thread_pool pool({.name = "a pool whose name needs the heap",
                                .queue = kind,
                                .thread_attributes = {.nice = 19},
                                .on_error = [](const error_report&) {},
                                .measure_timings = true});
        pool.execute(nothing);
    };
    life();
    EXPECT_GT(for_each_fault([&](std::size_t nth, bool and_later) {
                  leave_no_spare_blocks();
                  const std::size_t before = allocated_bytes();
                  bool happened = false;
                  // On a thread that ends, and so gives its recycled blocks back.
                  std::thread([&] { happened = offer_with_fault(nth, and_later, life); }).join();
                  EXPECT_LE(allocated_bytes(), before);
                  return happened;
              }),
              0U);
}

TEST_P(NoMemory, ForAnOfferLosesNoAcceptedTask) {
    const auto offers = [](fault_rig& rig) {
        static const task_local<int> request;
        const auto scope = request.set(1);
        rig.try_execute();
        rig.submit();
        rig.execute();
        rig.execute();
    };
    for (const overload& policy : {overload::reject, overload::caller_runs, overload::block_for(0s)}) {
        EXPECT_GT(sweep(offers, policy), 0U);
    }
}

TEST_P(NoMemory, ForATaskThatDisplacesAnotherLosesNoOtherOne) {
    const auto offers = [](fault_rig& rig) {
        rig.pool.reconfigure({.max_threads = 1});
        for (int i = 0; i < 3; ++i) rig.execute();
    };
    EXPECT_GT(sweep(offers, overload::discard_oldest), 0U);
}

TEST_P(NoMemory, ForALongerQueueLosesNoAcceptedTask) {
    const std::size_t faults = for_each_fault([&](std::size_t nth, bool and_later) {
        fault_rig rig(queue_for(600), overload::caller_runs);
        const auto small_task = [&rig] { ++rig.runs; };
        const bool happened = run_with_fault(nth, and_later, [&] {
            for (; rig.accepted < (GetParam() == "priority" || GetParam() == "custom" ? 40 : 550); ++rig.accepted) {
                rig.pool.execute(small_task);
            }
        });
        rig.audit();
        return happened;
    });
    EXPECT_TRUE(faults > 0 || GetParam() != "unbounded");
}

TEST_P(NoMemory, ForTakingTasksOutLosesNone) {
    sweep([](fault_rig& rig) { rig.run_all(rig.pool.drain_queue()); });
    sweep([](fault_rig& rig) { rig.run_all(rig.pool.shutdown_now()); });
    sweep([](fault_rig& rig) { rig.run_all(rig.pool.shutdown_gracefully(0s, 0s).unrun); });
    sweep([](fault_rig& rig) {
        if (rig.results.empty()) return;
        rig.withdrawn += rig.results[0].cancel() ? 1 : 0;
        rig.pool.purge_cancelled();
        rig.withdrawn += rig.pool.remove(rig.results[1].handle()) ? 1 : 0;
    });
}

TEST_P(NoMemory, ForMoreWorkersOrALookAtThePoolLosesNoTask) {
    const auto grow = [](fault_rig& rig) {
        rig.pool.reconfigure({.core_threads = 3, .max_threads = 3, .measure_timings = true});
        rig.pool.prestart_all_core_threads();
        static_cast<void>(rig.pool.options());
    };
    EXPECT_GT(sweep(grow), 0U);
}

TEST_P(NoMemory, OnAWorkerLeavesNoFutureWaiting) {
    const std::size_t faults = for_each_fault([&](std::size_t nth, bool and_later) {
        std::atomic<int> runs = 0;
        thread_pool pool({.name = "a pool whose name needs the heap",
                          .core_threads = 1,
                          .queue = queue_for(9),
                          .on_overload = overload::block,
                          .on_error = [](const error_report&) {},
                          .replace_worker_on_error = true});
        const failing_allocation fault(nth, and_later, allocating::other_threads);
        const future<void> waiter = pool.submit([&pool](const std::stop_token&) { pool.submit(seven).get(); });
        const future<void> failure = pool.submit(boom);
        pool.execute(boom);
        pool.execute(large_task{&runs});
        pool.shutdown();
        EXPECT_TRUE(pool.await_termination(patience));
        EXPECT_TRUE(waiter.ready() && failure.status() == task_status::failed && runs == 1) << counters(pool);
        return fault.happened();
    });
    EXPECT_GT(faults, 0U);
}

TEST(NoMemoryAtAll, ForAReconfigurationChangesNothing) {
    const std::size_t faults = for_each_fault([](std::size_t nth, bool and_later) {
        fault_rig rig(queue::preallocated(3), overload::reject);
        bool returned = false;
        const bool happened = run_with_fault(nth, and_later, [&] {
            rig.pool.reconfigure({.max_threads = 5, .queue_capacity = 1000, .on_overload = overload::discard});
            returned = true;
        });
        const pool_options now = rig.pool.options();
        EXPECT_EQ(now.max_threads, returned ? 5U : 2U);
        EXPECT_EQ(now.queue.capacity(), returned ? 1000U : 3U);
        EXPECT_TRUE(now.on_overload == (returned ? overload::discard : overload::reject));
        rig.audit();
        return happened;
    });
    EXPECT_GT(faults, 0U);
}

TEST(NoMemoryAtAll, ForALookAtThePoolsGivesTheWholeAnswerOrNone) {
    const std::size_t faults = for_each_fault([](std::size_t nth, bool and_later) {
        fault_rig rig(queue::bounded(3), overload::reject);
        rig.pool.reconfigure({.measure_timings = true});
        bool right = true;
        const auto look = [&] {
            const std::vector<pool_handle> pools = live_pools();
            right = right && pools.back() == pool_handle(rig.pool);
            const std::vector<worker_info> workers = pools.back().workers();
            right = right && workers.size() == 1 && workers[0].busy && workers[0].name.starts_with(pools.back().name());
            right = right && pools.back().timings().run_time.count() == 0;
        };
        const bool happened = run_with_fault(nth, and_later, look);
        look();
        EXPECT_TRUE(right);
        rig.audit();
        return happened;
    });
    EXPECT_GT(faults, 4U);
}

TEST(NoMemoryAtAll, DoesNotKeepAPoolFromClosing) {
    fault_rig rig(queue::bounded(3), overload::reject);
    {
        const failing_allocation fault(1, /*and_later=*/true);
        rig.pool.shutdown();
        rig.hold.open();
        rig.pool.close();
    }
    EXPECT_EQ(rig.runs, 2);
}

TEST(NoMemoryAtAll, ForSortingAPriorityQueueLeavesEveryTaskWithinReach) {
    constexpr int count = 600;  // more than two segments of the inbox
    std::atomic<int> runs = 0;
    thread_pool pool({.core_threads = 1, .queue = queue::priority()});
    gate hold;
    hold.occupy(pool, 1);
    std::vector<future<void>> results;
    results.reserve(count);
    for (int i = 0; i < count; ++i) results.push_back(pool.submit([&runs] { ++runs; }, {.priority = i % 3}));
    {
        leave_no_spare_blocks();
        const failing_allocation fault(1, /*and_later=*/true);
        for (const std::size_t index : {0U, 300U, 599U}) EXPECT_TRUE(pool.remove(results[index].handle()));
        EXPECT_FALSE(pool.remove(results[300].handle()));
        EXPECT_TRUE(fault.happened());
    }
    EXPECT_EQ(pool.stats().queued, count - 3U);
    {
        const failing_allocation fault(1, /*and_later=*/true, allocating::other_threads);
        hold.open();
        ASSERT_TRUE(pool.wait_idle_for(patience));
    }
    EXPECT_EQ(runs, count - 3);
}

TEST(NoMemoryAtAll, ForAManualExecutorLosesNoAcceptedTask) {
    const std::size_t faults = for_each_fault([](std::size_t nth, bool and_later) {
        std::atomic<int> runs = 0;
        int accepted = 0;
        manual_executor manual;
        const bool happened = run_with_fault(nth, and_later, [&] {
            for (; accepted < 20; ++accepted) manual.submit(large_task{&runs});
        });
        manual.run_all();
        EXPECT_EQ(runs, accepted);
        return happened;
    });
    EXPECT_GT(faults, 0U);
}

}  // namespace
}  // namespace weir::test
