// A coroutine runs the one that it awaits as a part of its own task, if nothing else knows of that one.
#include "support/error_log.hpp"
#include "support/eventually.hpp"
#include "support/gate.hpp"

#include <weir/coroutine.hpp>
#include <weir/fork_join_pool.hpp>
#include <weir/inline_executor.hpp>
#include <weir/pool_handle.hpp>
#include <weir/promise.hpp>
#include <weir/task_local.hpp>

#include <gtest/gtest.h>

#include <coroutine>
#include <functional>
#include <stdexcept>
#include <stop_token>
#include <utility>

namespace weir::test::lent_stretch {
namespace {

class LentStretch : public testing::Test {
protected:
    /// Awaits `innermost()` through this many coroutines.
    future<int> through(int depth, std::function<future<int>()> innermost) {
        co_await resume_on(pool);
        future<int> inner = depth == 1 ? innermost() : through(depth - 1, innermost);
        const int value = co_await std::move(inner);
        ++went_on;
        co_return value;
    }

    future<int> calling(std::function<int()> body) {
        co_await resume_on(pool);
        co_return body();
    }

    /// Cancels the outermost while the innermost is at the gate. None may go on from its `co_await`.
    void expect_cancelled_at_the_gate(std::function<future<int>()> innermost) {
        future<int> outermost = through(3, std::move(innermost));
        ASSERT_TRUE(hold.await_arrivals(1));
        EXPECT_TRUE(outermost.cancel());
        hold.open();
        EXPECT_THROW(outermost.get(), cancelled_error);
        pool.wait_idle();
        EXPECT_EQ(went_on, 0);
        EXPECT_EQ(errors.size(), 0U);
    }

    future<int> awaiting_after_the_gate(future<int> last) {
        co_await resume_on(pool);
        hold.wait();
        co_return co_await std::move(last);
    }

    future<int> moving_after_the_gate(executor to) {
        co_await resume_on(pool);
        hold.wait();
        co_await resume_on(to);
        co_return ++went_on;
    }

    struct changes_its_mind : std::suspend_always {
        static bool await_suspend(std::coroutine_handle<> /*frame*/) noexcept { return false; }
    };

    future<int> blocking_after_a_foreign_await(future<void> blocked_on) {
        co_await resume_on(pool);
        co_await changes_its_mind();
        blocked_on.get();
        hold.wait();
        co_await resume_on(inline_executor());
        co_return ++went_on;
    }

    /// The inner coroutine takes a token and succeeds, and then this one waits at the gate.
    future<void> outliving_a_token(std::stop_token& inners, std::stop_token* own) {
        co_await resume_on(pool);
        if (own != nullptr) *own = this_task::stop_token();
        future<int> inner = calling([&] {
            inners = this_task::stop_token();
            return 0;
        });
        co_await std::move(inner);
        const std::stop_token later = this_task::stop_token();
        hold.wait();
        EXPECT_TRUE(later.stop_requested());
    }

    int went_on = 0;
    error_log errors;
    fork_join_pool pool{{.threads = 1, .on_error = errors.handler()}};
    gate hold;
};

TEST_F(LentStretch, EachCoroutineIsCountedAndNoneIsQueuedTwice) {
    EXPECT_EQ(through(5, [&] { return calling([] { return 7; }); }).get(), 7);
    pool.wait_idle();
    EXPECT_EQ(pool.stats().submitted, 6U);
    EXPECT_EQ(pool.stats().completed, 6U);
}

TEST_F(LentStretch, EachCoroutineIsTimedWhileTimingsAreOn) {
    live_pools().back().reconfigure({.measure_timings = true});
    EXPECT_EQ(through(5, [&] { return calling([] { return 7; }); }).get(), 7);
    pool.wait_idle();
    EXPECT_EQ(live_pools().back().timings().run_time.count(), 6U);
    EXPECT_EQ(live_pools().back().timings().queue_wait.count(), 6U);
}

TEST_F(LentStretch, FailureReachesTheOutermost) {
    EXPECT_THROW(through(3, [&] { return calling([]() -> int { throw std::range_error("no"); }); }).get(),
                 std::range_error);
    pool.wait_idle();
    EXPECT_EQ(errors.size(), 0U);
}

TEST_F(LentStretch, ValueThatWasCutShortByAStopRequestIsNotPassedOn) {
    bool saw_request = false;
    expect_cancelled_at_the_gate([&] {
        return calling([&] {
            const std::stop_token token = this_task::stop_token();
            hold.wait();
            saw_request = token.stop_requested() && this_task::stop_requested();
            return -1;
        });
    });
    EXPECT_TRUE(saw_request);
}

TEST_F(LentStretch, FailureAfterACancellationIsNotReported) {
    expect_cancelled_at_the_gate([&] {
        return calling([&]() -> int {
            hold.wait();
            throw std::range_error("interrupted");
        });
    });
}

TEST_F(LentStretch, CancellationReachesAFutureThatIsAwaitedLater) {
    promise<int> never;
    future<int> last = never.get_future();
    const task_handle handle = last.handle();
    expect_cancelled_at_the_gate([&] { return awaiting_after_the_gate(std::move(last)); });
    EXPECT_EQ(handle.status(), task_status::cancelled);
}

TEST_F(LentStretch, CancellationReachesAFutureThatIsAwaitedAlready) {
    promise<int> never;
    future<int> last = never.get_future();
    const task_handle handle = last.handle();
    hold.open();
    const future<int> outermost = through(3, [&] { return awaiting_after_the_gate(std::move(last)); });
    pool.wait_idle();
    EXPECT_TRUE(outermost.cancel());
    outermost.wait();
    EXPECT_EQ(handle.status(), task_status::cancelled);
}

TEST_F(LentStretch, CancellationStopsALaterMoveToAnotherPool) {
    const fork_join_pool other;
    expect_cancelled_at_the_gate([&] { return moving_after_the_gate(other); });
}

TEST_F(LentStretch, CancellationStopsALaterMoveToNoPool) {
    expect_cancelled_at_the_gate([&] { return moving_after_the_gate(inline_executor()); });
}

TEST_F(LentStretch, CancellationStillArrivesAfterAForeignAwaitAndABlockingWait) {
    promise<void> signal;
    expect_cancelled_at_the_gate([&] {
        pool.execute([&] { signal.set_value(); });  // for the spare of the worker, once that blocks
        return blocking_after_a_foreign_await(signal.get_future());
    });
}

TEST_F(LentStretch, TokenOfACoroutineThatHasSucceededIsNotStoppedLater) {
    std::stop_token inners;
    const future<void> outer = outliving_a_token(inners, nullptr);
    ASSERT_TRUE(hold.await_arrivals(1));
    EXPECT_TRUE(outer.cancel());
    hold.open();
    outer.wait();
    EXPECT_FALSE(inners.stop_requested());
}

TEST_F(LentStretch, TokenThatWasTakenBeforeTheAwaitIsStillStopped) {
    std::stop_token inners;
    std::stop_token own;
    const future<void> outer = outliving_a_token(inners, &own);
    ASSERT_TRUE(hold.await_arrivals(1));
    EXPECT_TRUE(outer.cancel());
    hold.open();
    outer.wait();
    EXPECT_TRUE(own.stop_requested());
    EXPECT_FALSE(inners.stop_requested());
}

TEST_F(LentStretch, HandleCancelsTheInnerCoroutineAlone) {
    task_handle inner;
    future<int> outermost = through(1, [&] {
        future<int> made = calling([&] {
            hold.wait();
            return 1;
        });
        inner = made.handle();
        return made;
    });
    ASSERT_TRUE(hold.await_arrivals(1));
    EXPECT_TRUE(inner.cancel());
    EXPECT_EQ(outermost.status(), task_status::running);
    hold.open();
    EXPECT_THROW(outermost.get(), cancelled_error);
}

TEST_F(LentStretch, InnerCoroutineKeepsTheTaskLocalsThatItWasMadeWith) {
    static task_local<int> request;
    const auto read = [] { return request.get() != nullptr ? *request.get() : 0; };
    future<int> outermost = through(1, [&] {
        const auto scope = request.set(9);
        return calling(read);
    });
    EXPECT_EQ(outermost.get(), 9);
}

}  // namespace
}  // namespace weir::test::lent_stretch
