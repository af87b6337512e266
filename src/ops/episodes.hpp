// The watchdog's judgement, apart from its thread and its clock.
#pragma once

#include "ops/snapshot.hpp"

#include <weir/ops/watchdog.hpp>

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace weir::ops {

/// Compares each look at the pools with the last, and raises an alert when an episode of trouble begins.
class episode_tracker {
public:
    using instant = std::chrono::steady_clock::time_point;

    /// Rejections already counted in `at_start` are no news.
    episode_tracker(const watchdog_options& options, const std::vector<pool_snapshot>& at_start);

    /// If it throws, it is as if there had been no look.
    [[nodiscard]] std::vector<alert> observe(const std::vector<pool_snapshot>& pools, instant now);

private:
    /// A queue that has held tasks, with none completed, since some time.
    struct standstill {
        std::uint64_t completed = 0;
        instant since = {};
        bool reported = false;
    };

    struct pool_memory {
        std::map<std::string, std::uint64_t> reported_tasks = {};  // each worker's name, and its task's serial
        std::optional<standstill> starving = {};
        std::uint64_t rejected = 0;
        std::optional<instant> last_rejection = {};
    };

    void find_stuck_tasks(const pool_snapshot& pool, pool_memory& memory, std::vector<alert>& found) const;
    void find_starvation(const pool_snapshot& pool, pool_memory& memory, instant now, std::vector<alert>& found) const;
    void find_rejections(const pool_snapshot& pool, pool_memory& memory, instant now, std::vector<alert>& found) const;

    std::chrono::nanoseconds stuck_after_, starved_after_, calm_after_;
    std::map<std::uint64_t, pool_memory> pools_;
};

}  // namespace weir::ops
