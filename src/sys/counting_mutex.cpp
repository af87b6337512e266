#include <weir/detail/sys.hpp>

#include <algorithm>
#include <chrono>
#include <thread>

#include "sys/backoff.hpp"
#include "sys/relax.hpp"

namespace weir::detail::sys {

void counting_mutex::lock_contended() noexcept {
    // One thread gets through a stream of short sections faster than two that take turns. So if the lock is that busy,
    // this core is better spent on any other thread, such as one at the queue's other end: 10% of `empty-4`.
    constexpr int watched_pauses = 16;
    constexpr std::uint64_t stream = 3;
    const std::uint64_t before = count();
    relax(watched_pauses);
    if (count() - before >= stream) std::this_thread::yield();

    if (try_lock() || retry_with_backoff([this] { return try_lock(); })) return;
    // An unlock in the very moment that the flag is set may miss it, so every sleep has an end. It grows only while the
    // flag stays set.
    constexpr std::chrono::milliseconds first_nap(1);
    constexpr std::chrono::milliseconds longest_nap(1000);
    for (auto nap = first_nap;;) {
        nap = awaited_.exchange(1) == 0 ? first_nap : std::min(2 * nap, longest_nap);
        if (try_lock()) return;
        wait(awaited_, 1, now() + nap);
    }
}

/// The sleeper that wakes sets the flag again, for the others.
[[gnu::noinline]] void counting_mutex::wake_waiter() noexcept {
    awaited_.store(0);
    wake_one(&awaited_);
}

/// Each read takes the cache line from the writer. Without this pause, about 5 µs, `empty-1` takes 60% longer,
/// and with half of it `empty-4` takes 10% longer. It stays within what a waiter for the reader's own lock spins for.
std::uint64_t counting_mutex::count_beyond(std::uint64_t known) const noexcept {
    constexpr std::uint64_t worthwhile = 256;
    constexpr int pauses = 256;
    const std::uint64_t seen = word_.load();
    if ((seen & locked) == 0 || count_in(seen) - known >= worthwhile) return count_in(seen);
    relax(pauses);
    return count();
}

std::uint64_t counting_mutex::count_after_holder(std::uint64_t seen) noexcept {
    if (!retry_with_backoff([&] { return word_.load() != seen; })) {
        lock();
        unlock(count());
    }
    return count();
}

}  // namespace weir::detail::sys
