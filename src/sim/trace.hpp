// A run in words.
#pragma once

#include "sim/run.hpp"

#include <weir/sim/explore.hpp>

#include <string>
#include <vector>

namespace weir::detail::engine {

/// "file:line".
std::string place(site where);

sim::step describe(const run& subject, const choice& possible);
std::vector<sim::step> describe_history(const run& subject);
std::string schedule_text(const run& subject);
sim::failure describe_failure(const run& subject, const verdict& cause);

}  // namespace weir::detail::engine
