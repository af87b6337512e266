#include "timer/cadence.hpp"

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <string>

namespace weir::detail {
namespace {

duration positive_period(duration period, const std::string& name) {
    if (period.count() > 0) return period;
    throw std::invalid_argument("weir: a periodic task's " + name + " must be positive, but is " +
                                std::to_string(period.count()) + " ns");
}

}  // namespace

cadence cadence::fixed_rate(sys::time_point first, duration period, missed_runs on_missed) {
    return {first, positive_period(period, "period"), on_missed};
}

cadence cadence::fixed_delay(sys::time_point first, duration delay) {
    return {first, positive_period(delay, "delay"), std::nullopt};
}

std::uint64_t cadence::move_on(sys::time_point began, sys::time_point ended) noexcept {
    const sys::time_point planned = deadline_after(on_missed_ ? due_ : ended, period_);
    // A run stands in for every one that was due when it began. One that is due just as it ends is still on time.
    const sys::time_point earliest = std::max(deadline_after(began, std::chrono::nanoseconds(1)), ended);
    if (planned >= earliest || on_missed_ == missed_runs::catch_up) {
        due_ = planned;
        return 0;
    }

    if (on_missed_ == missed_runs::skip) {
        const std::int64_t skipped = ((earliest - planned).count() - 1) / period_.count() + 1;
        due_ = deadline_after(planned + (skipped - 1) * period_, period_);
        return static_cast<std::uint64_t>(skipped);
    }
    due_ = began < planned ? ended : std::max(deadline_after(began, period_), ended);
    return static_cast<std::uint64_t>((due_ - planned) / period_);
}

}  // namespace weir::detail
