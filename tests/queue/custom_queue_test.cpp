#include "support/busy_pool.hpp"
#include "support/every_queue.hpp"
#include "support/newest_first.hpp"
#include "support/pool_views.hpp"
#include "support/sample_tasks.hpp"
#include "support/thrown.hpp"

#include <weir/thread_pool.hpp>

#include <gtest/gtest.h>

#include <chrono>
#include <functional>
#include <memory>
#include <vector>

namespace weir::test {
namespace {

using namespace std::chrono_literals;

// Keeps arrival order, and lets a test step in before each call.
struct meddled_queue : oldest_first {
    struct meddling {
        std::function<void(task&, const task_options&)> on_push = {};
        std::function<void()> on_pop = {};
    };

    explicit meddled_queue(meddling with) : oldest_first(100), with_(std::move(with)) {}

    bool try_push(task& work, const task_options& options) override {
        if (with_.on_push) with_.on_push(work, options);
        return !work || oldest_first::try_push(work, options);
    }
    task try_pop() override {
        if (with_.on_pop) with_.on_pop();
        return oldest_first::try_pop();
    }

    static queue with(const meddling& how) {
        return queue::custom([how] { return std::make_unique<meddled_queue>(how); });
    }

private:
    meddling with_;
};

TEST(CustomQueue, DecidesTheOrderAndTheBound) {
    busy_pool busy({.queue = newest_first::holding(3)});
    busy.offer({1, 2, 3});
    EXPECT_EQ(rejection_of([&] { busy.offer({4}); }), reject_reason::saturated);
    EXPECT_EQ(threads_and_queued(busy.pool), "1/3");
    EXPECT_EQ(busy.finish(), (std::vector{3, 2, 1}));
}

TEST(CustomQueue, DecidesWhatIsHandedBackFirstAndWhatDiscardOldestDrops) {
    busy_pool busy({.queue = newest_first::holding(3), .on_overload = overload::discard_oldest});
    busy.offer({1, 2, 3, 4});
    for (task& work : busy.pool.shutdown_now()) work();
    EXPECT_EQ(busy.order.entries(), (std::vector{4, 2, 1}));
}

TEST(CustomQueue, SeesEachTasksOptions) {
    task_options seen;
    const busy_pool busy(
        {.queue = meddled_queue::with({.on_push = [&](task&, const task_options& given) { seen = given; }})});
    busy.submit(1, {.priority = 3, .label = "invoice", .expires_after = 1h});
    EXPECT_EQ(seen.priority, 3);
    EXPECT_STREQ(seen.label.c_str(), "invoice");
    EXPECT_TRUE(seen.expires_after > 0s && seen.expires_after <= 1h);
    EXPECT_EQ(busy.errors.size(), 0U);
}

TEST(CustomQueue, ExceptionFromTheMakerLeavesTheConstructor) {
    const queue broken = queue::custom([]() -> std::unique_ptr<work_queue> { throw std::range_error("maker"); });
    EXPECT_THROW(thread_pool({.queue = broken}), std::range_error);
}

TEST(CustomQueue, ExceptionFromAPushGoesToTheSubmitterWithTheTaskIntact) {
    bool fail = true;
    busy_pool busy({.queue = meddled_queue::with({.on_push = [&](task&, const task_options&) {
                        if (std::exchange(fail, false)) boom();
                    }})});
    task work = busy.order.adds(1);
    EXPECT_EQ(message_thrown_by<std::runtime_error>([&] { return busy.pool.try_execute(work); }), "boom");
    EXPECT_EQ(threads_and_queued(busy.pool), "1/0");
    EXPECT_TRUE(busy.pool.try_execute(work));
    EXPECT_EQ(busy.finish(), std::vector{1});
}

TEST(CustomQueue, ExceptionFromAPopGoesToOnErrorAndNoTaskIsLost) {
    busy_pool busy({.queue = meddled_queue::with({.on_pop = boom})});
    busy.offer({1, 2});
    EXPECT_EQ(busy.finish(), (std::vector{1, 2}));
    EXPECT_TRUE(busy.errors.await(error_kind::hook_failed));
}

TEST(CustomQueue, TaskThatItLosesRunsAfterTheOthers) {
    const auto lose_labelled = [](task& work, const task_options& options) {
        if (!options.label.empty()) work = {};
    };
    busy_pool busy({.queue = meddled_queue::with({.on_push = lose_labelled})});
    busy.submit(1, {.label = "lost"});
    busy.offer({2, 3});
    EXPECT_EQ(busy.finish(), (std::vector{2, 3, 1}));
}

TEST(CustomQueue, RemovedTaskFreesItsPlaceAndTheRestKeepTheirOrder) {
    busy_pool busy({.queue = newest_first::holding(3)});
    busy.offer({1});
    const future<void> second = busy.submit(2);
    busy.offer({3});
    busy.pool.remove(second.handle());
    busy.offer({4});
    EXPECT_FALSE(busy.pool.try_execute(nothing));
    EXPECT_EQ(busy.finish(), (std::vector{4, 3, 1}));
}

}  // namespace
}  // namespace weir::test
