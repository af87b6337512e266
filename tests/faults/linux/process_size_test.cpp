// What the system says that pools and their queues cost.
#include "support/allocation_sweep.hpp"
#include "support/busy_pool.hpp"
#include "support/eventually.hpp"
#include "support/process.hpp"
#include "support/sample_tasks.hpp"

#include <weir/scheduler.hpp>
#include <weir/thread_pool.hpp>

#include <gtest/gtest.h>

#include <array>
#include <chrono>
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

void expect_flat_over_thousands_of(void (*life)()) {
    for (int i = 0; i < 10; ++i) life();
    leave_no_spare_blocks();
    const std::size_t bytes = allocated_bytes();
    const std::size_t threads = thread_count();
    for (int i = 0; i < (sanitized ? 300 : 2000); ++i) life();
    leave_no_spare_blocks();
    EXPECT_LE(allocated_bytes(), bytes + 1024);
    EXPECT_TRUE(eventually([&] { return thread_count() <= threads; }));
}

TEST(Memory, AndThreadsStayFlatOverThousandsOfPools) {
    expect_flat_over_thousands_of([] { fixed_pool(2).execute(nothing); });
}

TEST(Memory, AndThreadsStayFlatOverThousandsOfSchedulers) {
    expect_flat_over_thousands_of([] {
        const scheduler timers = scheduled_pool(1);
        timers.schedule_after({}, nothing);
        timers.schedule_after(std::chrono::hours(1), nothing);
        timers.schedule_at_fixed_rate({}, std::chrono::hours(1), nothing).detach();
    });
}

}  // namespace
}  // namespace weir::test
