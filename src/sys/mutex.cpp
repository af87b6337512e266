#include <weir/detail/sys.hpp>

#include "sys/relax.hpp"

namespace weir::detail::sys {

void mutex::lock_contended() noexcept {
    // Backing off leaves the cache line with the holder, which then gets through many short sections at full speed.
    constexpr int first_pause = 8;
    constexpr int longest_pause = 256;
    for (int pause = first_pause; pause <= longest_pause; pause *= 2) {
        relax(pause);
        // Relaxed: only a hint for when to try.
        if (state_.load(std::memory_order_relaxed) == unlocked && try_lock()) return;
    }
    // Acquire pairs with the release in unlock().
    while (state_.exchange(awaited, std::memory_order_acquire) != unlocked) wait(state_, awaited);
}

}  // namespace weir::detail::sys
