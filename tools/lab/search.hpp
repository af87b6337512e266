// Letting the explorer be the scheduler.
#pragma once

#include <weir/sim.hpp>

#include <cstdint>

#include "setup.hpp"

namespace weir::lab {

inline constexpr unsigned search_preemptions = 2;

/// The page asks for its random runs in batches, so that it can show progress and stop.
inline constexpr std::uint64_t random_batch = 5'000;

/// Exhaustive, fewest preemptions first. Where that would take too long, it ends with random runs.
[[nodiscard]] sim::report find_bug(const setup& cast, const sim::safeguards& safeguards);

[[nodiscard]] sim::report run_at_random(const setup& cast, const sim::safeguards& safeguards, std::uint64_t seed);

}  // namespace weir::lab
