#include <weir/detail/sys.hpp>

#include <chrono>
#include <thread>

#include "sys/backoff.hpp"
#include "sys/pacing.hpp"
#include "sys/relax.hpp"

namespace weir::detail::sys {
namespace {

/// It goes by the clock, as a pause is several times longer on some processors than on others.
void relax_for(std::chrono::nanoseconds length) noexcept {
    for (const time_point end = now() + length; now() < end;) relax();
}

}  // namespace

void counting_mutex::lock_contended() noexcept {
    // One thread gets through a stream of short sections faster than two that take turns. So if the lock is that busy,
    // this core is better spent on any other thread, such as one at the queue's other end: 10% of `empty-4`.
    constexpr int watched_pauses = 16;
    constexpr std::uint64_t stream = 3;
    const std::uint64_t before = count();
    relax(watched_pauses);
    if (count() - before >= stream) {
        std::this_thread::yield();
        if (stand_back_.count() != 0) relax_for(stand_back_);
    }

    if (try_lock() || retry_with_backoff([this] { return try_lock(); })) return;
    for (missed_wake_guard nap;;) {
        const bool was_clear = awaited_.exchange(1) == 0;
        if (try_lock()) return;
        wait(awaited_, 1, nap.end(was_clear));
    }
}

/// The sleeper that wakes sets the flag again, for the others.
[[gnu::noinline]] void counting_mutex::wake_waiter() noexcept {
    awaited_.store(0);
    wake_one(&awaited_);
}

/// Each read takes the cache line from the writer. Without the wait, `empty-1` takes 60% longer. It had better stay
/// shorter than retry_with_backoff(), or a thread that waits for the reader's own lock falls asleep.
std::uint64_t counting_mutex::count_beyond(std::uint64_t known, std::uint32_t batch) const noexcept {
    const std::uint64_t seen = word_.load();
    if ((seen & locked) == 0 || count_in(seen) - known >= batch) return count_in(seen);
    relax_for(time_to_fill(batch));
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
