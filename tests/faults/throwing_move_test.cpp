#include "support/busy_pool.hpp"
#include "support/capture_probe.hpp"
#include "support/eventually.hpp"
#include "support/every_queue.hpp"
#include "support/sample_tasks.hpp"
#include "support/thrown.hpp"

#include <weir/completion_queue.hpp>
#include <weir/continuation.hpp>
#include <weir/inline_executor.hpp>
#include <weir/invoke.hpp>
#include <weir/task_group.hpp>
#include <weir/thread_pool.hpp>

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <vector>

namespace weir::test {
namespace {

// Its nth copy or move throws, counted over all that share `fuse`.
class fragile {
public:
    fragile(int& fuse, std::atomic<int>& runs, std::shared_ptr<void> token)
        : fuse_(&fuse), runs_(&runs), token_(std::move(token)) {}
    fragile(const fragile& other) : fuse_(other.fuse_), runs_(other.runs_), token_(other.token_) {
        if (--*fuse_ == 0) boom();
    }

    void operator()() const { ++*runs_; }
    void operator()(const std::exception_ptr& /*recovered*/) const { ++*runs_; }

private:
    int* fuse_;
    std::atomic<int>* runs_;
    std::shared_ptr<void> token_;
};

class ThrowingMove : public queue_test {};

INSTANTIATE_TEST_SUITE_P(, ThrowingMove, testing::Values("unbounded", "priority", "custom"), queue_name);

TEST_P(ThrowingMove, OfACallableReachesTheSubmitterAndCannotHappenLater) {
    const std::vector<void (*)(thread_pool&, const fragile&)> offers = {
        [](thread_pool& pool, const fragile& work) { pool.execute(work); },
        [](thread_pool& pool, const fragile& work) { pool.submit(work); },
        [](thread_pool& pool, const fragile& work) { EXPECT_TRUE(pool.try_execute(work)); },
        [](thread_pool& pool, const fragile& work) { EXPECT_TRUE(pool.try_submit(work)); },
    };
    for (const auto offer : offers) {
        for (const int nth : {1, 2}) {
            const capture_probe probe;
            int fuse = nth;
            std::atomic<int> runs = 0;
            busy_pool busy({.queue = queue_for(5)});
            const auto error = thrown_by<std::runtime_error>([&] { offer(busy.pool, {fuse, runs, probe.token()}); });
            for (task& work : busy.pool.drain_queue()) busy.pool.execute(std::move(work));
            busy.offer({1});
            EXPECT_EQ(busy.finish(), std::vector{1});
            EXPECT_EQ(error.has_value(), nth == 1);
            EXPECT_EQ(runs, nth == 1 ? 0 : 1);
            EXPECT_EQ(probe.alive(), 0);
        }
    }
}

// `use` passes the callable on, and returns once it has run.
void expect_one_run_or_the_error(const std::function<void(const fragile&)>& use) {
    int nth = 1;
    for (bool threw = true; threw; ++nth) {
        SCOPED_TRACE(nth);
        const capture_probe probe;
        int fuse = nth;
        std::atomic<int> runs = 0;
        threw = thrown_by<std::runtime_error>([&] { use({fuse, runs, probe.token()}); }).has_value();
        ASSERT_EQ(threw, fuse <= 0);
        EXPECT_EQ(runs, threw ? 0 : 1);
        EXPECT_EQ(probe.alive(), 0);
    }
    EXPECT_GT(nth, 2);
}

TEST(ThrowingCallable, OfAContinuationLeavesTheSourceWithTheCaller) {
    for (const bool recovers : {false, true}) {
        expect_one_run_or_the_error([recovers](const fragile& work) {
            future<void> source = inline_executor().submit(recovers ? boom : nothing);
            future<void> next;
            try {
                next = recovers ? std::move(source).recover(inline_executor(), work)
                                : std::move(source).then(inline_executor(), work);
            } catch (const std::runtime_error&) {
                // NOLINTNEXTLINE(bugprone-use-after-move)
                EXPECT_EQ(thrown_by<std::runtime_error>([&] { source.get(); }).has_value(), recovers);
                throw;
            }
            next.get();
        });
    }
}

TEST(ThrowingCallable, LeavesAGroupUnaffected) {
    task_group group(inline_executor{});
    expect_one_run_or_the_error([&](const fragile& work) { group.spawn(work); });
    EXPECT_FALSE(group.cancelled());
    EXPECT_TRUE(group.wait_for({}));
}

TEST(ThrowingCallable, LeavesACompletionQueueUnaffected) {
    completion_queue<void> done(inline_executor{});
    expect_one_run_or_the_error([&](const fragile& work) { done.submit(work); });
    ASSERT_EQ(done.size(), 1U);
    EXPECT_EQ(done.take().status(), task_status::succeeded);
}

TEST(ThrowingCallable, LateInABatchKeepsTheEarlierOnesFromRunning) {
    expect_one_run_or_the_error([](const fragile& work) {
        int no_fuse = -1;
        std::atomic<int> earlier_runs = 0;
        const std::array<fragile, 2> batch = {fragile(no_fuse, earlier_runs, nullptr), work};
        try {
            invoke_all(inline_executor(), batch);
        } catch (const std::runtime_error&) {
            EXPECT_EQ(earlier_runs, 0);
            throw;
        }
        EXPECT_EQ(earlier_runs, 1);
    });
}

TEST(ThrowingResult, ReachesTheReaderWhicheverMoveItIs) {
    const thread_pool pool = single_thread_pool();
    bool threw = true;
    for (int nth = 1; threw; ++nth) {
        const capture_probe probe;
        int fuse = nth;
        std::atomic<int> runs = 0;
        const auto make = [&] { return fragile(fuse, runs, probe.token()); };
        threw =
            thrown_by<std::runtime_error>([&] { pool.submit([&] { return pool.submit(make); }).get(); }).has_value();
        EXPECT_EQ(threw, fuse <= 0);
        EXPECT_TRUE(eventually([&] { return probe.alive() == 0; }));
    }
}

}  // namespace
}  // namespace weir::test
