// What keeps the deadlines of tasks. The timer layer defines it, in deadline_clock.cpp.
#pragma once

#include <weir/detail/timer/timer_entry.hpp>

#include <cstdint>

namespace weir::detail {

/// The steady clock with the process's one deadline thread, or else the manual clock that a test has put in their
/// place.
class deadline_clock {
public:
    /// The one that is in force.
    deadline_clock() noexcept;
    deadline_clock(const deadline_clock& other) noexcept;
    deadline_clock& operator=(const deadline_clock&) = delete;
    ~deadline_clock();

    [[nodiscard]] sys::time_point now() const noexcept;
    /// Whether now() is not before it.
    [[nodiscard]] bool has_reached(sys::time_point deadline) const noexcept;
    /// Throws rejected_error if the thread cannot start.
    void arm(timer_entry& entry, sys::time_point deadline);
    /// Returns whether the entry was still waiting.
    bool disarm(timer_entry& entry) noexcept;

    /// `manual` must live until restore().
    static void replace_with(scheduler_core& manual) noexcept;
    static void restore(const scheduler_core& manual) noexcept;

private:
    scheduler_core* manual_;   // holds a reference
    std::uint16_t forks_ = 0;  // of the process that armed the entry
    std::uint16_t slot_ = 0;   // among the recent_timers
};

}  // namespace weir::detail
