// What a worker of a fork_join_pool makes goes to its own deque.
#include "support/eventually.hpp"
#include "support/gate.hpp"
#include "support/journal.hpp"

#include <weir/coroutine.hpp>
#include <weir/fork_join_pool.hpp>
#include <weir/task_group.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <stdexcept>
#include <system_error>
#include <utility>
#include <vector>

namespace weir::test::stealing {
namespace {

TEST(Stealing, WorkerTakesItsNewestTaskFirst) {
    const journal<int> order;
    fork_join_pool pool({.threads = 1});
    pool.execute([&] {
        for (const int number : {1, 2, 3}) pool.execute(order.adds(number));
    });
    pool.wait_idle();
    EXPECT_EQ(order.entries(), (std::vector{3, 2, 1}));
    EXPECT_EQ(pool.steals(), 0U);
}

TEST(Stealing, ThiefTakesTheOldestFirst) {
    const journal<int> order;
    fork_join_pool pool({.threads = 2});
    const gate hold_thief;
    hold_thief.occupy(pool);
    pool.submit([&] {
            for (const int number : {1, 2, 3}) pool.execute(order.adds(number));
            hold_thief.open();
            EXPECT_TRUE(eventually([&] { return order.entries().size() == 3; }));
        })
        .get();
    EXPECT_EQ(order.entries(), (std::vector{1, 2, 3}));
    EXPECT_EQ(pool.steals(), 3U);
}

/// Keeps one worker's deque from ever being empty.
struct treadmill {
    void turn() {
        if (!stopped) pool.execute([this] { turn(); });
    }

    const fork_join_pool& pool;
    std::atomic<bool> stopped = false;
};

TEST(Stealing, TaskThatKeepsPostingItselfStarvesNoneFromOutside) {
    fork_join_pool pool({.threads = 1});
    treadmill mill = {pool};
    mill.turn();
    EXPECT_EQ(pool.submit([] {}).wait_for(patience), std::future_status::ready);
    mill.stopped = true;
    pool.wait_idle();
}

TEST(Stealing, TaskThatKeepsPostingItselfStarvesNoneInAnyDeque) {
    for (const std::size_t threads : {1U, 2U}) {
        fork_join_pool pool({.threads = threads});
        treadmill mill = {pool};
        if (threads == 2) mill.turn();
        pool.execute([&] {
            pool.execute([&] { mill.stopped = true; });
            threads == 1 ? mill.turn() : void(eventually([&] { return mill.stopped.load(); }));
        });
        EXPECT_TRUE(eventually([&] { return mill.stopped.load(); }));
        mill.stopped = true;
        pool.wait_idle();
    }
}

TEST(Stealing, FloodFromOutsideStarvesNoTaskInADeque) {
    const journal<int> order;
    fork_join_pool pool({.threads = 1});
    const gate hold;
    pool.execute([&] {
        pool.execute(order.adds(0));
        hold.wait();
    });
    for (int number = 1; number <= 100; ++number) pool.execute(order.adds(number));
    hold.open();
    pool.wait_idle();
    const std::vector<int> ran = order.entries();
    EXPECT_LE(std::ranges::find(ran, 0) - ran.begin(), 1);
}

TEST(Stealing, WaiterFindsItsTasksUnderManyOthers) {
    const fork_join_pool pool({.threads = 1});
    pool.submit([&] {
            int awaited = 0;
            int others = 0;
            task_group below(pool);
            task_group above(pool);
            below.spawn([&] { ++awaited; });
            const future<void> single = pool.submit([&] { ++awaited; });
            for (int i = 0; i < 2000; ++i) above.spawn([&] { ++others; });
            below.wait();
            single.wait();
            EXPECT_EQ(awaited, 2);
            EXPECT_EQ(others, 0);
            above.wait();
            EXPECT_EQ(others, 2000);
        })
        .get();
    EXPECT_EQ(pool.stats().largest_threads, 1U);
}

TEST(Stealing, GroupKeepsItsFirstFailureAndCancelsTheRest) {
    const fork_join_pool pool({.threads = 1});
    pool.submit([&] {
            const auto capture = std::make_shared<int>(0);
            task_group group(pool);
            group.spawn([capture] { ++*capture; });
            group.spawn([] { throw std::range_error("no"); });
            EXPECT_THROW(group.wait(), std::range_error);
            EXPECT_EQ(*capture, 0);
            EXPECT_EQ(capture.use_count(), 1);
            group.spawn([capture] { ++*capture; });
            group.wait();
            EXPECT_EQ(*capture, 1);
        })
        .get();
}

TEST(Stealing, GroupsTaskCannotWaitForItsOwnGroup) {
    const fork_join_pool pool({.threads = 1});
    pool.submit([&] {
            task_group group(pool);
            group.spawn([&] { group.wait(); });
            EXPECT_THROW(group.wait(), std::system_error);
        })
        .get();
}

TEST(Stealing, GroupThatAWorkerMadeMayOutliveThePool) {
    std::unique_ptr<task_group> group;
    std::atomic<int> runs = 0;
    std::vector<task> unrun;
    {
        fork_join_pool pool({.threads = 1});
        pool.submit([&] {
                group = std::make_unique<task_group>(pool);
                for (int i = 0; i < 2; ++i) group->spawn([&] { ++runs; });
                unrun = pool.shutdown_now();
            })
            .get();
    }
    ASSERT_EQ(unrun.size(), 2U);
    EXPECT_THROW(group->spawn([] {}), rejected_error);
    const thread_pool backup;
    backup.execute(std::move(unrun[0]));
    backup.execute(std::move(unrun[1]), {.timeout = std::chrono::hours(1)});
    group->wait();
    EXPECT_EQ(runs, 2);
}

TEST(Stealing, GroupInheritsNothingFromOneThatEndedBeforeIt) {
    const fork_join_pool pool({.threads = 1});
    const auto runs_beside_a_failure = [&](const group_options& options) {
        int runs = 0;
        task_group group(pool, options);
        EXPECT_FALSE(group.cancelled());
        group.spawn([&] { ++runs; });
        group.spawn([] { throw std::range_error("no"); });
        EXPECT_THROW(group.wait(), std::range_error);
        return runs;
    };
    const auto end_a_group = [&](const group_options& options) { task_group(pool, options).spawn([] {}); };
    pool.submit([&] {
            end_a_group({.keep_going = true});
            EXPECT_EQ(runs_beside_a_failure({}), 0);
            end_a_group({});
            EXPECT_EQ(runs_beside_a_failure({.keep_going = true}), 1);
            task_group(pool).cancel();
            EXPECT_FALSE(task_group(pool).cancelled());

            std::stop_source stop;
            end_a_group({.stop = stop.get_token()});
            const task_group plain(pool);
            end_a_group({});
            const task_group stoppable(pool, {.stop = stop.get_token()});
            stop.request_stop();
            EXPECT_FALSE(plain.cancelled());
            EXPECT_TRUE(stoppable.cancelled());
        })
        .get();
}

future<int> chain(const fork_join_pool& pool, int length, bool named = false) {
    co_await resume_on(pool);
    if (length == 0) co_return 0;
    future<int> rest = chain(pool, length - 1, named);
    if (named) co_return 1 + co_await rest;
    co_return 1 + co_await std::move(rest);
}

TEST(Stealing, ChainOfCoroutinesNeedsNoDeepStackAndNoMoreThreads) {
    const fork_join_pool pool({.threads = 1});
    for (const bool named : {true, false}) EXPECT_EQ(chain(pool, 20'000, named).get(), 20'000);
    EXPECT_EQ(pool.stats().largest_threads, 1U);
}

future<void> await_until(const fork_join_pool& pool, const std::atomic<bool>& stopped) {
    co_await resume_on(pool);
    while (!stopped) co_await chain(pool, 0);
}

TEST(Stealing, CoroutineThatKeepsAwaitingOthersStarvesNothing) {
    for (const bool from_outside : {true, false}) {
        std::atomic<bool> stopped = false;
        fork_join_pool pool({.threads = 1});
        const auto stop = [&] { stopped = true; };
        pool.submit([&] {
                if (!from_outside) pool.execute(stop);
                static_cast<void>(await_until(pool, stopped));
            })
            .get();
        if (from_outside) {
            EXPECT_TRUE(eventually([&] { return pool.stats().completed > 100; }));
            pool.execute(stop);
        }
        EXPECT_TRUE(eventually([&] { return stopped.load(); }));
        stop();
        pool.wait_idle();
    }
}

TEST(Stealing, BlockedWorkersTasksTakeTurnsWithThoseFromOutside) {
    const journal<int> order;
    fork_join_pool pool({.threads = 1});
    const gate hold;
    pool.execute([&] {
        task_group group(pool);
        for (int i = 0; i < 20; ++i) group.spawn(order.adds(0));
        hold.wait();
        EXPECT_TRUE(group.wait_for(patience));
    });
    for (int i = 0; i < 100; ++i) pool.execute(order.adds(1));
    hold.open();
    pool.wait_idle();
    const std::vector<int> ran = order.entries();
    EXPECT_EQ(std::count(ran.begin(), ran.begin() + 42, 0), 20);
}

/// Makes a task and then lets itself be run again, many times.
struct producer {
    void make_one() {
        longest = std::max(longest, ++waiting);
        pool.execute([this] { --waiting; });
    }
    void by_posting() {
        make_one();
        if (--left > 0) pool.execute([this] { by_posting(); });
    }
    future<void> by_yielding() {
        for (; left > 0; --left) {
            co_await resume_on(pool);
            make_one();
        }
    }

    const fork_join_pool& pool;
    int left = 20'000;
    int waiting = 0;
    int longest = 0;
};

TEST(Stealing, ProducerThatPostsItselfAgainBuildsNoEndlessBacklog) {
    fork_join_pool pool({.threads = 1});
    producer posting = {pool};
    pool.execute([&] { posting.by_posting(); });
    pool.wait_idle();
    EXPECT_LT(posting.longest, 1000);

    producer yielding = {pool};
    yielding.by_yielding().get();
    pool.wait_idle();
    EXPECT_LE(yielding.longest, 2);
}

future<void> note_on(const fork_join_pool& pool, journal<int> order, int number) {
    co_await resume_on(pool);
    order.add(number);
}

future<void> await_without_moving(future<void> awaited) {
    co_await awaited;
}

TEST(Stealing, CoroutineThatHasNotMovedToThePoolStillReturnsToItsCaller) {
    const journal<int> order;
    fork_join_pool pool({.threads = 1});
    pool.execute([&] {
        static_cast<void>(await_without_moving(note_on(pool, order, 2)));
        order.add(1);
    });
    pool.wait_idle();
    EXPECT_EQ(order.entries(), (std::vector{1, 2}));
}

}  // namespace
}  // namespace weir::test::stealing
