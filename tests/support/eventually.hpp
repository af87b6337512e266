// Waiting for a condition that has no event of its own, such as a counter.
#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace weir::test {

/// How long a test waits for something that must happen. Only a failing test uses it up.
inline constexpr std::chrono::seconds patience{30};

/// How long a test waits to see that something does not happen. A slow machine can only make such a check pass.
inline constexpr std::chrono::milliseconds a_moment{20};

/// Polls until `condition()` holds. Returns false if it has not within `patience`.
///
///     ASSERT_TRUE(eventually([&] { return pool.stats().threads == 0; }));
template <class Condition>
[[nodiscard]] bool eventually(const Condition& condition) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    std::chrono::microseconds pause{20};
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        std::this_thread::sleep_for(pause);
        pause = std::min(pause * 2, std::chrono::microseconds(2000));
    }
    return true;
}

}  // namespace weir::test
