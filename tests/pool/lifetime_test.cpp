#include "pool/every_use.hpp"
#include "support/busy_pool.hpp"
#include "support/capture_probe.hpp"
#include "support/eventually.hpp"
#include "support/gate.hpp"
#include "support/journal.hpp"
#include "support/sample_tasks.hpp"
#include "support/thread_exit.hpp"
#include "support/thrown.hpp"

#include <weir/pool_handle.hpp>
#include <weir/thread_pool.hpp>

#include <gtest/gtest.h>

#include <chrono>
#include <memory>
#include <system_error>
#include <thread>
#include <vector>

namespace weir::test {
namespace {

using namespace std::chrono_literals;

static_assert(std::is_nothrow_move_constructible_v<thread_pool> && !std::is_copy_constructible_v<thread_pool>);

TEST(Lifetime, DestructorRunsWhatIsQueued) {
    const journal<int> runs;
    {
        const thread_pool pool = fixed_pool(2);
        for (int i = 0; i < 500; ++i) pool.execute(runs.adds(i));
    }
    EXPECT_EQ(runs.size(), 500U);
}

TEST(Lifetime, MoveLeavesWorkersAndHandlesAsTheyWere) {
    busy_pool busy;
    const executor handle = busy.pool;
    busy.offer({1});
    thread_pool moved = std::move(busy.pool);
    handle.execute(busy.order.adds(2));
    busy.hold.open();
    moved.close();
    EXPECT_EQ(busy.order.entries(), (std::vector{1, 2}));
}

TEST(Lifetime, AssignmentClosesTheOldPoolUnlessItIsTheSameOne) {
    thread_pool pool = single_thread_pool("old");
    const pool_handle old(pool);
    const future<void> result = pool.submit(nothing);
    thread_pool& same = pool;
    pool = std::move(same);
    EXPECT_EQ(pool.state(), run_state::running);
    pool = single_thread_pool("new");
    EXPECT_TRUE(result.ready());
    EXPECT_EQ(old.state(), run_state::terminated);
    EXPECT_EQ(pool.submit(worker_name).get(), "new-1");
}

TEST(Lifetime, EveryUseOfAMovedFromPoolIsAClearError) {
    thread_pool pool;
    const thread_pool other = std::move(pool);
    for (const auto use : every_use_of_a_pool) {
        // NOLINTNEXTLINE(bugprone-use-after-move)
        EXPECT_TRUE(contains(message_thrown_by<std::logic_error>([&] { use(pool); }), "moved"));
    }
}

TEST(Lifetime, DetachedPoolDoesNotWaitAndItsWorkStillRuns) {
    busy_pool busy;
    future<void> queued = busy.submit(1);
    busy.pool.detach();
    EXPECT_EQ(busy.pool.state(), run_state::shutdown);
    const pool_handle view(busy.pool);
    busy.pool = thread_pool();
    busy.hold.open();
    EXPECT_NO_THROW(queued.get());
    EXPECT_TRUE(eventually([&] { return view.state() == run_state::terminated; }));
}

TEST(Lifetime, TaskMayDropTheLastReferenceToItsOwnPool) {
    const capture_probe worker_threads;
    const auto mark = [worker_threads](const thread_info&) { keep_until_thread_exit(worker_threads.token()); };
    auto pool = std::make_shared<thread_pool>(pool_options{.core_threads = 2, .hooks = {.thread_start = mark}});
    const gate hold;
    hold.occupy(*pool, 2);
    pool->execute([pool] {});
    future<int> queued = pool->submit(seven);
    pool.reset();
    hold.open();
    EXPECT_EQ(queued.get_for(patience), 7);
    EXPECT_TRUE(eventually([&] { return worker_threads.alive() == 0; }));
}

TEST(Lifetime, WorkersThreadLocalMayHoldTheLastReferenceToItsPool) {
    const capture_probe hooks;
    auto pool = std::make_shared<thread_pool>(
        pool_options{.core_threads = 0, .keep_alive = 1ms, .hooks = {.terminated = [token = hooks.token()] {}}});
    const gate hold;
    pool->execute([pool, wait = hold.blocker()] {
        keep_until_thread_exit(pool);
        wait();
    });
    pool.reset();
    hold.open();
    EXPECT_TRUE(eventually([&] { return hooks.alive() == 0; }));
}

TEST(Lifetime, TerminatedHookMayDestroyThePool) {
    for (const bool with_a_worker : {false, true}) {
        std::unique_ptr<thread_pool> pool;
        const auto destroy = [&] { pool.reset(); };
        pool = std::make_unique<thread_pool>(pool_options{.hooks = {.terminated = destroy}});
        const pool_handle view(*pool);
        const gate hold;
        if (with_a_worker) hold.occupy(*pool);
        pool->shutdown();
        hold.open();
        EXPECT_TRUE(eventually([&] { return view.state() == run_state::terminated; }));
        EXPECT_EQ(pool, nullptr);
    }
}

TEST(Lifetime, TerminatedHookOnAnotherPoolsWorkerCannotCloseThatPool) {
    thread_pool host = single_thread_pool();
    bool refused = false;
    const auto close_host = [&] { refused = thrown_by<std::system_error>([&] { host.close(); }).has_value(); };
    thread_pool guest({.hooks = {.terminated = close_host}});
    host.submit([&] { guest.shutdown(); }).get();
    EXPECT_TRUE(refused);
}

TEST(Lifetime, HandleThatOutlivesItsPoolRejectsUnderEveryPolicy) {
    const overload ignore = overload::custom([](task, const rejected_error&) {});
    for (const overload& policy : {overload::caller_runs, overload::discard, overload::discard_oldest, ignore}) {
        const executor handle = thread_pool({.on_overload = policy}).get_executor();
        EXPECT_EQ(rejection_of([&] { handle.execute(nothing); }), reject_reason::shut_down);
    }
}

TEST(Lifetime, EverythingInTheOptionsIsFreedWithThePool) {
    const capture_probe probe;
    future<int> result;
    {
        const thread_pool pool(
            {.on_overload = overload::custom([token = probe.token()](task, const rejected_error&) {}),
             .hooks = {.terminated = [token = probe.token()] {}},
             .on_error = [token = probe.token()](const error_report&) {}});
        result = pool.submit(seven);
    }
    EXPECT_EQ(probe.alive(), 0);
    EXPECT_EQ(result.get(), 7);
}

// ThreadSanitizer sees it if either call touches the pool, unprotected, after it has let the pool terminate.
TEST(Lifetime, WaiterMayDestroyThePoolBeforeAnotherThreadsShutdownHasReturned) {
    for (int round = 0; round < 40; ++round) {
        auto pool = std::make_unique<thread_pool>();
        pool->prestart_core_thread();
        const std::jthread closer([&closing = *pool, round] {
            if (round % 2 == 0) return closing.shutdown();
            closing.shutdown_now();
        });
        ASSERT_TRUE(pool->await_termination(patience));
        pool.reset();
    }
}

}  // namespace
}  // namespace weir::test
