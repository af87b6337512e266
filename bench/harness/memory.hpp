/// \file
/// How much memory the process holds, and how often it asks for more.
#pragma once

#include <cstddef>
#include <functional>

namespace weir::bench {

/// The process's anonymous resident memory, once malloc has given its free pages back. It covers every allocator.
double resident_bytes();

/// Runs `work`, and returns how many times any thread called operator new meanwhile.
std::size_t allocations_during(const std::function<void()>& work);

}  // namespace weir::bench
