// Naming the cause when a run cannot go on.
#pragma once

#include "sim/run.hpp"

#include <optional>
#include <string>

namespace weir::detail::engine {

/// What a blocked thread waits for, in plain words.
std::string awaited_by(const run& subject, const simulated_thread& thread);

/// Called whenever every thread is blocked, even if a timeout is still to come.
std::optional<verdict> find_stranded_task(run& subject);

/// Called when no step is left. Gives nothing if every thread has ended.
std::optional<verdict> explain_standstill(const run& subject);

verdict explain_endless_run(const run& subject);

}  // namespace weir::detail::engine
