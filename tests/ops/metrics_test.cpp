#include "support/allocations.hpp"
#include "support/gate.hpp"
#include "support/thrown.hpp"

#include <weir/ops/metrics.hpp>
#include <weir/thread_pool.hpp>

#include <gtest/gtest.h>
#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>

namespace weir::test::metrics {
namespace {

testing::AssertionResult page_has(const std::string& line) {
    return contains(ops::prometheus_text(), "\n" + line + "\n");
}

TEST(Metrics, LeaveOutWhatAPoolDoesNotHave) {
    const thread_pool cached = cached_pool("cached");
    const thread_pool fixed = fixed_pool(1, "fixed");
    const std::string page = ops::prometheus_text();
    EXPECT_FALSE(contains(page, R"(executor_pool_max_threads{name="cached"})"));
    EXPECT_FALSE(contains(page, R"(executor_queue_remaining_tasks{name="fixed"})"));
    EXPECT_FALSE(contains(page, "executor_seconds"));
    EXPECT_TRUE(page_has(R"(executor_pool_max_threads{name="fixed"} 1)"));
    EXPECT_TRUE(page_has(R"(executor_queue_remaining_tasks{name="cached"} 0)"));
}

TEST(Metrics, PageIsWholeOrNoneIfAnAllocationFails) {
    const thread_pool pool = fixed_pool(1);
    const std::string whole = ops::prometheus_text();
    bool happened = true;
    for (std::size_t nth = 1; happened; ++nth) {
        std::string page;
        const failing_allocation fault(nth);
        const bool threw = thrown_by<std::bad_alloc>([&] { page = ops::prometheus_text(); }).has_value();
        happened = fault.happened();
        EXPECT_TRUE(threw || page == whole) << nth;
    }
}

TEST(Metrics, ShowNoRoomInAQueueThatIsOverALoweredBound) {
    thread_pool pool({.name = "a", .core_threads = 1, .queue = queue::bounded(3)});
    const gate hold;
    hold.occupy(pool);
    for (int i = 0; i < 3; ++i) pool.execute([] {});
    pool.reconfigure({.queue_capacity = 1});
    EXPECT_TRUE(page_has(R"(executor_queue_remaining_tasks{name="a"} 0)"));
}

TEST(Metrics, KeepAPoolInItsSeriesWhenANamesakeEnds) {
    thread_pool first = fixed_pool(1, "twin");
    const thread_pool second = fixed_pool(2, "twin");
    EXPECT_TRUE(page_has(R"(executor_pool_core_threads{name="twin"} 1)"));
    EXPECT_TRUE(page_has(R"(executor_pool_core_threads{name="twin",copy="2"} 2)"));
    first = fixed_pool(3, "twin");
    EXPECT_TRUE(page_has(R"(executor_pool_core_threads{name="twin"} 3)"));
    EXPECT_TRUE(page_has(R"(executor_pool_core_threads{name="twin",copy="2"} 2)"));
}

TEST(Metrics, TellApartNamesThatDifferOnlyInBrokenBytes) {
    const thread_pool first = fixed_pool(1, "\xFE");
    const thread_pool second = fixed_pool(2, "\xFF");
    EXPECT_TRUE(page_has("executor_pool_core_threads{name=\"\uFFFD\",copy=\"2\"} 2"));
}

TEST(Metrics, CollectableOutlivesTheWeakPointerThatAnExposerKeeps) {
    const std::weak_ptr<prometheus::Collectable> kept = ops::collectable();
    const thread_pool pool = fixed_pool(1, "a");
    ASSERT_FALSE(kept.expired());
    EXPECT_EQ(kept.lock()->Collect().at(0).name, "executor_completed_tasks_total");
}

}  // namespace
}  // namespace weir::test::metrics
