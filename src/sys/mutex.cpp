#include <weir/detail/sys.hpp>

#include "sys/relax.hpp"

namespace weir::detail::sys {
namespace {

/// Backing off leaves the cache line with the holder, which then gets through many short sections at full speed.
/// Starting at 32 or 128 pauses made no clear difference to the `empty-4` and `priority` benchmarks.
template <class TryLock>
bool retry_with_backoff(const TryLock& try_lock) noexcept {
    constexpr int first_pause = 8;
    constexpr int longest_pause = 256;
    for (int pause = first_pause; pause <= longest_pause; pause *= 2) {
        relax(pause);
        if (try_lock()) return true;
    }
    return false;
}

}  // namespace

void mutex::lock_contended() noexcept {
    // Relaxed: only a hint for when to try.
    if (retry_with_backoff([this] { return state_.load(std::memory_order_relaxed) == unlocked && try_lock(); })) return;
    // Acquire pairs with the release in unlock().
    while (state_.exchange(awaited, std::memory_order_acquire) != unlocked) wait(state_, awaited);
}

void counting_mutex::lock_contended() noexcept {
    if (retry_with_backoff([this] { return (word_.fetch_or(locked) & locked) == 0; })) return;
    for (;;) {
        const std::uint32_t wakes = wakes_.load();
        if ((word_.fetch_or(locked | awaited) & locked) == 0) return;
        wait(wakes_, wakes);
    }
}

void counting_mutex::wake_waiter() noexcept {
    wakes_.fetch_add(1);
    wake_one(&wakes_);
}

}  // namespace weir::detail::sys
