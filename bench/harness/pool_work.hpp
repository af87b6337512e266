/// \file
/// What a pool is asked to do, in a form that can be passed to another program.
#pragma once

#include "harness/command.hpp"

#include <cstddef>
#include <string>

namespace weir::bench {

enum class pattern {
    flow,        ///< producers submit as fast as they can, while the workers run
    priority,    ///< the same, with eight priorities in turn
    handoff,     ///< the same, with no queue: a producer waits for an idle worker
    backlog,     ///< every task is queued while the workers are held, and then they are let go
    memory,      ///< the same, but the bytes are measured
    trickle,     ///< one task a millisecond
    futures,     ///< all are submitted, and then each result is read
    round_trip,  ///< each result is read before the next task is submitted
};

struct pool_work {
    bench::pattern pattern = pattern::flow;
    std::size_t producers = 1;
    std::size_t workers = 2;
    std::size_t capacity = 0;  ///< 0 for no bound; a producer waits for room
    std::size_t steps = 0;     ///< of churn(), in each task

    [[nodiscard]] bool has_results() const { return pattern == pattern::futures || pattern == pattern::round_trip; }

    /// As arguments for another program.
    [[nodiscard]] std::string arguments() const;
    /// The reverse. Throws std::invalid_argument for an unknown pattern.
    static pool_work from(command& line);
};

inline constexpr int priority_levels = 8;

/// Computes for `steps` dependent steps, which no compiler can shorten. jdk/Pools.java has the same loop.
void churn(std::size_t steps);

}  // namespace weir::bench
