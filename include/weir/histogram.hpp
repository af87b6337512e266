/// \file
/// How long tasks waited and ran.
#pragma once

#include <weir/duration.hpp>

#include <chrono>
#include <cstdint>
#include <vector>

namespace weir {

namespace detail {
class timing_recorder;
}

/// A snapshot of measured durations, in buckets that are at most an eighth as wide as the values in them.
///
///     weir::duration slow = weir::pool_handle(pool).timings().queue_wait.percentile(99);
class histogram {
public:
    /// How many durations were measured.
    [[nodiscard]] std::uint64_t count() const noexcept;

    /// Their total, which may be longer than a weir::duration can hold.
    [[nodiscard]] std::chrono::duration<double> sum() const noexcept { return sum_; }

    /// The upper edge of the bucket that `percent` of the durations are in or below; zero if there are none. Throws
    /// std::invalid_argument unless `percent` is from 0 to 100.
    [[nodiscard]] duration percentile(double percent) const;

    /// How many are in the buckets that end at or below `bound`. Exact if `bound` is a power of two of nanoseconds.
    [[nodiscard]] std::uint64_t count_up_to(duration bound) const noexcept;

    /// What was measured after `earlier`, a snapshot of the same histogram.
    [[nodiscard]] histogram since(const histogram& earlier) const;

private:
    friend detail::timing_recorder;

    std::vector<std::uint64_t> counts_;
    std::chrono::duration<double> sum_{0};
};

/// What a pool has measured while `measure_timings` was on.
struct pool_timings {
    histogram queue_wait = {};  ///< from submission to the start of the run
    histogram run_time = {};    ///< of the task, with its hooks
};

}  // namespace weir
