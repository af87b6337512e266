/// \file
/// Where a task with a future stands, and how it can be cancelled.
#pragma once

#include <string_view>

namespace weir {

/// Where a task stands. The last three are final.
enum class task_status {
    pending,    ///< not started
    running,    ///< started
    succeeded,  ///< returned
    failed,     ///< threw
    cancelled   ///< has no result, though it may still be running
};

/// The enumerator's name.
std::string_view to_string(task_status status) noexcept;

/// What cancelling does to a task that has started.
enum class cancel_mode {
    request_stop,  ///< requests a stop on its token
    let_finish     ///< leaves it alone, and discards its result
};

}  // namespace weir
