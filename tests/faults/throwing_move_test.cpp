#include "support/busy_pool.hpp"
#include "support/capture_probe.hpp"
#include "support/eventually.hpp"
#include "support/every_queue.hpp"
#include "support/sample_tasks.hpp"
#include "support/thrown.hpp"

#include <weir/thread_pool.hpp>

#include <gtest/gtest.h>

#include <atomic>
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
