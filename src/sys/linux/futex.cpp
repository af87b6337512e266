#include <weir/detail/sys.hpp>

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <climits>
#include <ctime>

namespace weir::detail::sys {
namespace {

/// Returns the error, and leaves errno as the caller's task had it.
int futex(const word* address, int operation, std::uint32_t value, const timespec* deadline) noexcept {
    const int saved = errno;
    const long result =
        syscall(SYS_futex, address, operation | FUTEX_PRIVATE_FLAG, value, deadline, nullptr, FUTEX_BITSET_MATCH_ANY);
    const int error = result < 0 ? errno : 0;
    errno = saved;
    return error;
}

}  // namespace

bool wait(const word& value, std::uint32_t expected, time_point deadline) noexcept {
    // FUTEX_WAIT_BITSET takes an absolute time on CLOCK_MONOTONIC, which is steady_clock.
    const auto since_epoch = deadline.time_since_epoch();
    if (since_epoch.count() <= 0) return false;
    const auto seconds = std::chrono::floor<std::chrono::seconds>(since_epoch);
    const timespec until = {static_cast<std::time_t>(seconds.count()),
                            static_cast<long>((since_epoch - seconds).count())};
    return futex(&value, FUTEX_WAIT_BITSET, expected, deadline == never ? nullptr : &until) != ETIMEDOUT;
}

void wake_one(const word* value) noexcept {
    futex(value, FUTEX_WAKE, 1, nullptr);
}

void wake_all(const word* value) noexcept {
    futex(value, FUTEX_WAKE, INT_MAX, nullptr);
}

}  // namespace weir::detail::sys
