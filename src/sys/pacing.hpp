// How rarely one end of a busy queue looks at the other. Each look takes a cache line away, so it pays to let a batch
// of items build up first, but not so many that the other end runs into the bound.
#pragma once

#include <weir/detail/sys/vocabulary.hpp>

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace weir::detail::sys {

/// With half of the largest batch, the `empty-4` benchmark takes up to 10% longer.
constexpr std::uint32_t batch_for(std::uint64_t capacity) noexcept {
    constexpr std::uint64_t largest = 256;
    return static_cast<std::uint32_t>(std::min(capacity / 4, largest));
}

/// For a writer that does nothing else.
constexpr std::chrono::nanoseconds time_to_fill(std::uint32_t batch) noexcept {
    constexpr std::chrono::nanoseconds quickest_item(16);
    return quickest_item * batch;
}

/// Shortens the plan's interval to the time that a batch takes. Without this, `bounded-small` takes 60% longer.
constexpr spin_plan paced(spin_plan plan, std::uint32_t batch) noexcept {
    return {plan.limit, std::min(plan.interval, time_to_fill(batch))};
}

}  // namespace weir::detail::sys
