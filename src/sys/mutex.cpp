#include <weir/detail/sys.hpp>

#include "sys/backoff.hpp"

namespace weir::detail::sys {

void mutex::lock_contended() noexcept {
    if (retry_with_backoff([this] { return is_free() && try_lock(); })) return;
    for (missed_wake_guard nap;;) {
        const std::uint32_t was = state_.exchange(awaited);
        if (was == unlocked) return;
        wait(state_, awaited, nap.end(was != awaited));
    }
}

}  // namespace weir::detail::sys
