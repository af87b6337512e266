#include <weir/detail/sys.hpp>

#include "sys/backoff.hpp"

namespace weir::detail::sys {

void mutex::lock_contended() noexcept {
    // Relaxed: only a hint for when to try.
    if (retry_with_backoff([this] { return state_.load(std::memory_order_relaxed) == unlocked && try_lock(); })) return;
    // Acquire pairs with the release in unlock().
    while (state_.exchange(awaited, std::memory_order_acquire) != unlocked) wait(state_, awaited);
}

}  // namespace weir::detail::sys
