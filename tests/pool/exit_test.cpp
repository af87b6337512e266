#include "support/eventually.hpp"
#include "support/sample_tasks.hpp"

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
