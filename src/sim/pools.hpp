// Reading a run's pools between its steps.
#pragma once

#include "sim/run.hpp"

#include <weir/sim/stepper.hpp>

#include <vector>

namespace weir::detail::engine {

enum class pool_filter : std::uint8_t { all, with_queued_tasks };

std::vector<sim::pool_view> view_pools(run& subject, pool_filter filter);

}  // namespace weir::detail::engine
