// The plain types that both forms of the seam share.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace weir::detail::sys {

using time_point = std::chrono::steady_clock::time_point;

/// The deadline of a wait that has none.
inline constexpr time_point never = (time_point::max)();

inline constexpr std::size_t cache_line = 64;

/// How far apart to keep what different threads write: processors fetch cache lines in pairs.
inline constexpr std::size_t false_sharing_size = 2 * cache_line;

/// The one large size that allocate_block() recycles. With the heap's own word it is 4 KiB.
inline constexpr std::size_t page_block = 4088;

/// The checks that the simulator can leave out, to show the bug that each one prevents.
enum class safeguard : std::uint8_t { second_look, last_look, shared_control_word };

/// How one place in the code spins before it sleeps.
struct spin_plan {
    std::chrono::nanoseconds limit;     ///< give up after this long
    std::chrono::nanoseconds interval;  ///< leave the watched cache line alone for this long between looks
};

/// What one thread has learnt about whether spinning pays at one place.
struct spin_history {
    std::uint8_t skips_left = 0;
    std::uint8_t penalty = 0;
};

/// A started thread. Exactly one of the two functions is called, once.
class joinable {
public:
    joinable() = default;
    joinable(const joinable&) = delete;
    joinable& operator=(const joinable&) = delete;
    virtual ~joinable() = default;

    virtual void join() = 0;
    virtual void detach() noexcept = 0;
};

}  // namespace weir::detail::sys
