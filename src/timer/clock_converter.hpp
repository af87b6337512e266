// Times of other clocks, such as the wall clock, as deadlines.
#pragma once

#include <weir/detail/sys.hpp>
#include <weir/duration.hpp>

#include <chrono>
#include <optional>

namespace weir::detail {

/// Two clocks cannot be read at one instant, so each measurement of the gap between them makes a deadline late by a
/// different amount. Keeping one measurement, until the other clock is set, gives equal times equal deadlines.
class clock_converter {
public:
    /// For a time that was `left` away just before `now`.
    sys::time_point convert(duration since_its_epoch, duration left, sys::time_point now) noexcept {
        const sys::time_point measured = deadline_after(now, left);
        if (!is_ordinary(left) || !is_ordinary(since_its_epoch)) return measured;

        const duration lead = since_its_epoch - measured.time_since_epoch();
        const sys::lock held(mutex_);
        if (!lead_ || std::chrono::abs(lead - *lead_) > noise) lead_ = lead;
        return sys::time_point(since_its_epoch - *lead_);
    }

private:
    /// A larger change in the gap is taken for a clock that was set, or for another clock.
    static constexpr std::chrono::milliseconds noise{1};

    /// Positive, and small enough that the sums above cannot overflow.
    static bool is_ordinary(duration span) noexcept { return span.count() > 0 && span < duration::max() / 3; }

    sys::mutex mutex_;
    std::optional<duration> lead_;
};

}  // namespace weir::detail
