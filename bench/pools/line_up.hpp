/// \file
/// Who competes at which work.
#pragma once

#include "harness/pool_work.hpp"
#include "harness/row.hpp"

#include <string>
#include <vector>

namespace weir::bench::pools {

/// A built-in pool at this work.
contestant entrant(std::string name, void (*pool)(const pool_work&, sample&), const pool_work& work);

/// weir, every peer that can do this work, and the floor.
std::vector<contestant> line_up(const pool_work& work);

}  // namespace weir::bench::pools
