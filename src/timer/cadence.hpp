// When each run of a periodic task is due.
#pragma once

#include <weir/detail/sys.hpp>
#include <weir/duration.hpp>
#include <weir/periodic.hpp>

#include <cstdint>
#include <optional>

namespace weir::detail {

class cadence {
public:
    /// Both throw std::invalid_argument unless the period is positive.
    static cadence fixed_rate(sys::time_point first, duration period, missed_runs on_missed);
    static cadence fixed_delay(sys::time_point first, duration delay);

    [[nodiscard]] sys::time_point due() const noexcept { return due_; }

    /// Moves on from the run that was due, given when it began and ended. Returns how many runs that leaves out.
    std::uint64_t move_on(sys::time_point began, sys::time_point ended) noexcept;

private:
    cadence(sys::time_point first, duration period, std::optional<missed_runs> on_missed) noexcept
        : due_(first), period_(period), on_missed_(on_missed) {}

    sys::time_point due_;
    duration period_;
    std::optional<missed_runs> on_missed_;  // none for a fixed delay
};

}  // namespace weir::detail
