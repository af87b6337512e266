// What the system says that pools and their queues cost.
#include "support/allocations.hpp"
#include "support/busy_pool.hpp"
#include "support/eventually.hpp"
#include "support/process.hpp"
#include "support/sample_tasks.hpp"

#include <weir/thread_pool.hpp>

#include <gtest/gtest.h>

#include <array>
#include <memory>

namespace weir::test {
namespace {

TEST(Memory, OfADrainedQueueGoesBackToTheSystem) {
    if (sanitized) GTEST_SKIP() << "a sanitizer keeps freed memory";
    constexpr std::size_t tasks = 1'000'000;
    busy_pool busy;
    const std::size_t before = resident_bytes();
    for (std::size_t i = 0; i < tasks; ++i) busy.pool.execute(nothing);
    const auto keeps_the_heap_from_shrinking = std::make_unique<std::array<char, 20'000>>();
    const std::size_t grown = resident_bytes() - before;
    EXPECT_LE(grown, 80 * tasks);
    busy.finish();
    EXPECT_LE(resident_bytes(), before + grown / 3);
}

TEST(Memory, AndThreadsStayFlatOverThousandsOfPools) {
    const auto make_pools = [](int count) {
        for (int i = 0; i < count; ++i) fixed_pool(2).execute(nothing);
    };
    make_pools(10);
    const std::size_t bytes = allocated_bytes();
    const std::size_t threads = thread_count();
    make_pools(sanitized ? 300 : 2000);
    EXPECT_LE(allocated_bytes(), bytes + 1024);
    EXPECT_TRUE(eventually([&] { return thread_count() <= threads; }));
}

}  // namespace
}  // namespace weir::test
