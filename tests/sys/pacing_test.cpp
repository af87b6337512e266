#include "sys/pacing.hpp"

#include <gtest/gtest.h>

#include <chrono>
#include <cstdint>
#include <limits>

namespace weir::test {
namespace {

using detail::sys::batch_for;
using detail::sys::paced;
using detail::sys::spin_plan;

TEST(Pacing, BatchLeavesMostOfTheQueueToTheOtherEnd) {
    for (std::uint64_t capacity = 0; capacity < 2'000; ++capacity) EXPECT_LE(batch_for(capacity) * 4, capacity);
    EXPECT_EQ(batch_for(16), 4U);
    EXPECT_EQ(batch_for(std::numeric_limits<std::uint64_t>::max()), batch_for(1'024));
}

TEST(Pacing, OnlyASmallQueueIsLookedAtMoreOften) {
    constexpr spin_plan plan = {std::chrono::microseconds(20), std::chrono::microseconds(2)};
    EXPECT_EQ(paced(plan, batch_for(1'024)).interval, plan.interval);
    EXPECT_EQ(paced(plan, batch_for(16)).interval, std::chrono::nanoseconds(64));
    EXPECT_EQ(paced(plan, batch_for(0)).interval, std::chrono::nanoseconds(0));
    EXPECT_EQ(paced(plan, batch_for(0)).limit, plan.limit);
}

}  // namespace
}  // namespace weir::test
