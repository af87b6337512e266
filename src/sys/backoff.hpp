#pragma once

#include <weir/detail/sys.hpp>

#include <algorithm>
#include <chrono>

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

/// An unlock that is a plain store may miss a flag that a waiter sets in the very same moment, so every sleep has an
/// end. It grows only while the flag stays set.
class missed_wake_guard {
public:
    time_point end(bool has_just_set_flag) noexcept {
        nap_ = has_just_set_flag ? first_nap : std::min(2 * nap_, longest_nap);
        return now() + nap_;
    }

private:
    static constexpr std::chrono::milliseconds first_nap{1};
    static constexpr std::chrono::milliseconds longest_nap{1000};

    std::chrono::milliseconds nap_ = first_nap;
};

}  // namespace weir::detail::sys
