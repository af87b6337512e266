// How a thread that waits for its own tasks gets them run.
#pragma once

#include <weir/detail/future_state.hpp>
#include <weir/executor_backend.hpp>
#include <weir/task.hpp>

#include <cstddef>

namespace weir::detail {

/// A second task for the future of `work`. Whichever is run first calls the callable, and the other does nothing.
/// Destroying either one while the future is pending cancels it.
task spare_of(const task& work);

/// On a worker of the pool that has this pending task queued, runs it and frees its place in the queue.
void run_if_queued_here(future_state& state);

/// The executor's concurrency(), or the number of CPUs if it does not know.
std::size_t width_of(const executor_backend& backend);

}  // namespace weir::detail
