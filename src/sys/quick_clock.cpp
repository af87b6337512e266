// The processor's counter costs 13 ns to read where the clock costs 33, and nothing need be known about it: a thread
// trusts it only for a few microseconds after it has read both, at the rate that it saw between the last two such
// reads.
#include <weir/detail/sys.hpp>

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "sys/platform.hpp"

namespace weir::detail::sys {

#if defined(__GNUC__) && defined(__x86_64__)
namespace {

class quick_clock {
public:
    time_point read() noexcept {
        const std::uint64_t ticks = __builtin_ia32_rdtsc() - ticks_;
        const bool is_fresh = ticks < trusted_ticks && rate_ != 0;
        const std::chrono::nanoseconds passed(ticks * rate_ / one);
        return latest_ = std::max(latest_, is_fresh ? time_ + passed : read_both());
    }

private:
    static constexpr std::uint64_t trusted_ticks = 16384;
    /// As a rate, a nanosecond for each tick. No slower one is believed, so no reading is more than 17 µs out.
    static constexpr std::uint64_t one = 65536;

    [[gnu::noinline]] time_point read_both() noexcept {
        const std::uint64_t before = __builtin_ia32_rdtsc();
        const time_point time = now();
        const std::uint64_t ticks = __builtin_ia32_rdtsc();
        if (ticks - before > trusted_ticks / 4) return time;  // interrupted, so the two are not of one moment
        const std::uint64_t counted = ticks - ticks_;
        if (counted < trusted_ticks) return time;  // too soon to tell the rate
        const auto passed = static_cast<std::uint64_t>(std::chrono::nanoseconds(time - time_).count());
        rate_ = counted < 4 * trusted_ticks && passed <= counted ? passed * one / counted : 0;
        ticks_ = ticks;
        return time_ = time;
    }

    std::uint64_t ticks_ = 0;
    time_point time_ = {};
    std::uint64_t rate_ = 0;  // 0: unknown
    time_point latest_ = {};
};

}  // namespace

time_point quick_now() noexcept {
    return per_thread<quick_clock>().read();
}
#else
time_point quick_now() noexcept {
    return now();
}
#endif

}  // namespace weir::detail::sys
