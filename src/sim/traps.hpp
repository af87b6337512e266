// Turning a crash, or a thread that never comes back to the scheduler, into a failed run.
#pragma once

#include <chrono>

namespace weir::detail::engine {

/// Guards the runs on the calling thread while it exists. A signal that no simulated thread caused goes to the handler
/// that the program had before.
class [[nodiscard]] traps {
public:
    /// Throws std::logic_error inside a run.
    explicit traps(std::chrono::milliseconds patience);
    traps(const traps&) = delete;
    traps& operator=(const traps&) = delete;
    ~traps();
};

}  // namespace weir::detail::engine
