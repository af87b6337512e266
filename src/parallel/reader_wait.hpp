#pragma once

#include <weir/detail/core/future_state.hpp>

namespace weir::detail {

/// For a thread outside any task, which will give the workers more to do as soon as `due` is ready, and whose newest
/// task is `last`. Returns once `due` is ready, usually once `last` is, or for no reason.
///
/// If `last` ends first, the workers have run out, and a core is free. The thread then wakes while `due` still runs,
/// and can spin for the rest of that. Otherwise its wake-up and a worker's would both come after.
void wait_for_either(future_state& due, future_state& last) noexcept;

}  // namespace weir::detail
