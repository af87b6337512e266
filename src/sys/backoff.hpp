#pragma once

#include "sys/relax.hpp"

namespace weir::detail::sys {

/// Backing off leaves the cache line with the holder, which then gets through many short sections at full speed.
/// Starting at 32 or 128 pauses made no clear difference to the `empty-4` and `priority` benchmarks.
template <class Attempt>
bool retry_with_backoff(const Attempt& attempt) noexcept {
    constexpr int first_pause = 8;
    constexpr int longest_pause = 256;
    for (int pause = first_pause; pause <= longest_pause; pause *= 2) {
        relax(pause);
        if (attempt()) return true;
    }
    return false;
}

}  // namespace weir::detail::sys
