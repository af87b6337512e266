#pragma once

#include <weir/executor.hpp>

#include "task/error_sink.hpp"

namespace weir::detail {

/// Where to report trouble with a task that was given to `target`: to the pool that is under it, however many adapters
/// down, or else to the one that the calling thread works for. Null if there is neither.
const error_sink* errors_of(const executor& target) noexcept;

}  // namespace weir::detail
