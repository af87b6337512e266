// What a worker of a fork_join_pool makes goes to its deque, where a waiter, a thief, a canceller and a shutdown meet.
#include <weir/coroutine.hpp>
#include <weir/fork_join_pool.hpp>
#include <weir/promise.hpp>
#include <weir/task_group.hpp>

#include <gtest/gtest.h>

#include <memory>
#include <optional>
#include <stdexcept>
#include <vector>

#include "harness.hpp"

namespace weir::test::stealing {
namespace {

void check_counts(const fork_join_pool& pool, std::size_t handed_back = 0) {
    const pool_stats counts = pool.stats();
    sim::check(counts.submitted == counts.completed + counts.rejected + handed_back && counts.queued == 0);
}

template <class Error, class F>
bool throws(const F& function) {
    try {
        function();
        return false;
    } catch (const Error&) {
        return true;
    }
}

/// The pool is not told that it blocks, since a spare would make the search far larger.
void until_stopped() {
    sim_gate stopped;
    const auto open = [&stopped]() noexcept { stopped.open(); };
    const detail::sys::stop_callback<decltype(open)> on_stop(this_task::stop_token(), open);
    stopped.wait();
}

TEST(Stealing, TaskReachesAnotherWorkerWhileItsMakerIsBusy) {
    explore_well([] {
        sim_gate stolen;
        fork_join_pool pool({.threads = 2});
        if (sim::choose(2) == 0) pool.submit([] {}).get();
        pool.submit([&] {
                pool.execute([&] { stolen.open(); });
                stolen.wait();
            })
            .get();
        pool.close();
        check_counts(pool);
    });
}

TEST(Stealing, GroupsTasksRunOnceByTheirWaiterOrAThief) {
    explore_well([] {
        fork_join_pool pool({.threads = 2});
        pool.submit([&] {
                int first = 0;
                int second = 0;
                task_group group(pool);
                group.spawn([&] { ++first; });
                group.spawn([&] { ++second; });
                group.wait();
                sim::check(first == 1 && second == 1);
            })
            .get();
        pool.close();
        check_counts(pool);
    });
}

TEST(Stealing, StolenTasksFailureStopsTheOneThatTheWaiterRuns) {
    explore_well([] {
        fork_join_pool pool({.threads = 2});
        pool.submit([&] {
                task_group group(pool);
                group.spawn([] { throw std::range_error("no"); });
                group.spawn(until_stopped);
                sim::check(throws<std::range_error>([&] { group.wait(); }));
            })
            .get();
    });
}

TEST(Stealing, GroupIsCancelledAndAwaitedFromOutsideAtAnyMoment) {
    explore_well(
        [] {
            const auto capture = std::make_shared<int>(0);
            sim_gate spawned;
            fork_join_pool pool({.threads = 1});
            std::optional<task_group> group;
            if (sim::choose(2) == 0) group.emplace(pool);
            const future<void> maker = pool.submit([&] {
                if (!group) group.emplace(pool);
                group->spawn([capture] { ++*capture; });
                spawned.open();
                group->wait();
            });
            spawned.wait();
            if (sim::choose(2) == 0) group->cancel();
            group->wait();
            sim::check(capture.use_count() == 1 && *capture <= 1, "a task outlived a wait");
            maker.wait();
        },
        {.preemptions = 2});
}

TEST(Stealing, GroupMayBeDestroyedAsSoonAsItsLastTaskHasLeft) {
    explore_well(
        [] {
            int runs = 0;
            fork_join_pool pool({.threads = 1});
            task_group group(pool);
            pool.submit([&] { group.spawn([&] { ++runs; }); }).get();
            group.wait();
            sim::check(runs == 1);
        },
        {.preemptions = 2});
}

TEST(Stealing, SpawnedTaskRunsOrIsHandedBackOrRefused) {
    explore_well(
        [] {
            int runs = 0;
            bool refused = false;
            sim_gate started;
            fork_join_pool pool({.threads = 1});
            pool.execute([&] {
                task_group group(pool);
                started.open();
                refused = throws<rejected_error>([&] { group.spawn([&] { ++runs; }); });
                sim::check(throws<cancelled_error>([&] { group.wait(); }) == (!refused && runs == 0));
            });
            started.wait();
            std::vector<task> unrun;
            sim::choose(2) == 0 ? pool.shutdown() : void(unrun = pool.shutdown_now());
            pool.close();
            sim::check(runs + static_cast<int>(unrun.size()) + (refused ? 1 : 0) == 1);
            check_counts(pool, unrun.size());
        },
        {.preemptions = 2});
}

future<int> count_leaves(const fork_join_pool& pool, int height) {
    co_await resume_on(pool);
    if (height == 0) co_return 1;
    future<int> left = count_leaves(pool, height - 1);
    future<int> right = count_leaves(pool, height - 1);
    const int first = co_await left;
    co_return first + co_await std::move(right);
}

TEST(Stealing, AwaitedCoroutinesRunOnceInPlaceOrStolen) {
    explore_well([] {
        fork_join_pool pool({.threads = 2});
        sim::check(count_leaves(pool, 1).get() == 2);
        pool.close();
        check_counts(pool);
    });
}

future<void> sleep_inside(const fork_join_pool& pool, int depth, future<void> first = {}) {
    co_await resume_on(pool);
    if (first.valid()) co_await first;
    if (depth > 0) {
        future<void> inner = sleep_inside(pool, depth - 1);
        co_await inner;
    } else {
        until_stopped();
    }
}

TEST(Stealing, CancellingACoroutineStopsTheOneThatItRunsInPlace) {
    explore_well(
        [] {
            const fork_join_pool pool({.threads = 1});
            const future<void> outer = sleep_inside(pool, 1);
            sim::check(outer.cancel());
            outer.wait();
        },
        {.preemptions = 2});
}

/// The innermost waits for its stop request, or else for `last`.
future<void> lend_down(const fork_join_pool& pool, int depth, future<void> last) {
    co_await resume_on(pool);
    if (depth > 0) {
        future<void> inner = lend_down(pool, depth - 1, std::move(last));
        co_await std::move(inner);
        sim::check(false, "a cancelled coroutine went on");
    } else if (last.valid()) {
        co_await std::move(last);
    } else {
        until_stopped();
    }
}

TEST(Stealing, CancellingACoroutineEndsThoseThatItLendsItsStretchTo) {
    explore_well(
        [] {
            promise<void> never;
            const fork_join_pool pool({.threads = 1});
            const future<void> outer = lend_down(pool, 2, sim::choose(2) == 0 ? never.get_future() : future<void>());
            sim::check(outer.cancel());
            outer.wait();
        },
        {.preemptions = 2});
}

TEST(Stealing, CancellationStillFlowsAfterAnAwaitThatWasReadyAtTheLastMoment) {
    explore_well(
        [] {
            promise<void> signal;
            const fork_join_pool pool({.threads = 1});
            const future<void> outer = sleep_inside(pool, 1, signal.get_future());
            signal.set_value();
            sim::check(outer.cancel());
            outer.wait();
        },
        {.preemptions = 2});
}

}  // namespace
}  // namespace weir::test::stealing
