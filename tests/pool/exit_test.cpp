#include "support/eventually.hpp"
#include "support/flaky_factory.hpp"
#include "support/sample_tasks.hpp"

#include <weir/common_pool.hpp>
#include <weir/pool_handle.hpp>
#include <weir/thread_pool.hpp>

#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

namespace weir::test {
namespace {

// Made before main() and destroyed after it. It has no thread unless a test gives it a task.
thread_pool pool_with_static_storage({.name = "static", .core_threads = 1});

class Exit : public testing::Test {
protected:
    // The child is a fresh process, and not a copy of one that has pools.
    Exit() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

TEST_F(Exit, WorkQueuedInAStaticPoolRuns) {
    const auto program = [] {
        pool_with_static_storage.execute(+[] {
            static_cast<void>(eventually([] { return pool_with_static_storage.state() != run_state::running; }));
        });
        pool_with_static_storage.submit(+[] { std::fputs("queued work ran", stderr); });
        std::exit(0);
    };
    EXPECT_EXIT(program(), testing::ExitedWithCode(0), "queued work ran");
}

TEST_F(Exit, CommonPoolIsOneAndFinishesItsTasks) {
    const auto program = [] {
        const std::size_t others = live_pools().size();
        common_pool().execute(+[] {
            std::this_thread::sleep_for(a_moment);
            std::fputs("late work ran", stderr);
        });
        std::exit(live_pools().size() == others + 1 ? 0 : 1);
    };
    EXPECT_EXIT(program(), testing::ExitedWithCode(0), "late work ran");
}

void submit_itself_for_ever() {
    std::this_thread::sleep_for(a_moment);
    if (!common_pool().try_execute(submit_itself_for_ever)) std::fputs("refused at last", stderr);
}

TEST_F(Exit, CommonPoolRefusesATaskThatWouldNeverLetItEnd) {
    const auto program = [] {
        common_pool().execute(submit_itself_for_ever);
        std::exit(0);
    };
    EXPECT_EXIT(program(), testing::ExitedWithCode(0), "refused at last");
}

#ifndef _WIN32  // Wine never calls a function that is given to atexit() during the exit
TEST_F(Exit, CommonPoolServesWhatRunsAfterItsEnd) {
    const auto program = [] {
        const int failed = std::atexit(+[] { common_pool().execute(+[] { std::fputs("last work ran", stderr); }); });
        common_pool().execute(nothing);
        std::exit(failed);
    };
    EXPECT_EXIT(program(), testing::ExitedWithCode(0), "last work ran");
}
#endif

TEST_F(Exit, TaskOfTheCommonPoolMayCallExit) {
    const auto program = [] { common_pool().submit(+[] { std::exit(3); }).wait(); };
    EXPECT_EXIT(program(), testing::ExitedWithCode(3), "");
}

TEST_F(Exit, TaskOfAStaticPoolMayCallExit) {
    const auto program = [] { pool_with_static_storage.submit(+[] { std::exit(3); }).wait(); };
    EXPECT_EXIT(program(), testing::ExitedWithCode(3), "");
}

TEST_F(Exit, TaskOfAnotherPoolMayCallExit) {
    const auto program = [] {
        pool_with_static_storage.execute(nothing);
        single_thread_pool().execute(+[] { std::exit(3); });
    };
    EXPECT_EXIT(program(), testing::ExitedWithCode(3), "");
}

void exit_with_three(const error_report& /*report*/) {
    std::exit(3);
}

void use_a_static_pool(const pool_options& options) {
    static const thread_pool pool(options);
    pool.submit(nothing).wait();
}

TEST_F(Exit, OnErrorMayCallExitWhenNoThreadStarts) {
    const flaky_factory threads;
    threads.refuse();
    for (const std::size_t core : {0U, 1U}) {
        const pool_options options = {
            .core_threads = core, .thread_factory = threads.factory(), .on_error = exit_with_three};
        EXPECT_EXIT(use_a_static_pool(options), testing::ExitedWithCode(3), "");
    }
}

#ifndef _WIN32  // which refuses such a CPU when the pool is made
TEST_F(Exit, OnErrorMayCallExitWhenAnAttributeIsRefused) {
    const pool_options options = {.thread_attributes = {.affinity = {8000}}, .on_error = exit_with_three};
    EXPECT_EXIT(use_a_static_pool(options), testing::ExitedWithCode(3), "");
}
#endif

TEST_F(Exit, ThreadFactoryMayCallExit) {
    const pool_options options = {.thread_factory = [](const thread_info&, task) -> thread { std::exit(3); }};
    EXPECT_EXIT(use_a_static_pool(options), testing::ExitedWithCode(3), "");
}

TEST_F(Exit, DetachedStaticPoolWithAStuckTaskDoesNotHoldTheProcess) {
    const auto program = [] {
        pool_with_static_storage.execute(sleep_until_stopped);
        pool_with_static_storage.detach();
        std::thread([] {
            std::this_thread::sleep_for(patience);
            std::abort();
        }).detach();
        std::exit(0);
    };
    EXPECT_EXIT(program(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace weir::test
