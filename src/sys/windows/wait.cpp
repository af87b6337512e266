#include <weir/detail/sys.hpp>

#include <windows.h>

#include <algorithm>
#include <chrono>

namespace weir::detail::sys {

bool wait(const word& value, std::uint32_t expected, time_point deadline) noexcept {
    DWORD timeout = INFINITE;
    if (deadline != never) {
        const time_point start = now();
        if (start >= deadline) return false;
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - start);
        timeout = static_cast<DWORD>(std::min<std::int64_t>(left.count(), INFINITE - 1));
    }
    // The system's timer may run out before steady_clock reaches the deadline.
    return WaitOnAddress(const_cast<word*>(&value), &expected, sizeof expected, timeout) != FALSE || now() < deadline;
}

void wake_one(const word* value) noexcept {
    WakeByAddressSingle(const_cast<word*>(value));
}

void wake_all(const word* value) noexcept {
    WakeByAddressAll(const_cast<word*>(value));
}

}  // namespace weir::detail::sys
