// The pool and the threads that a run begins with.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace weir::lab {

inline constexpr std::size_t most_workers = 4, most_queued = 4, most_tasks = 6, most_submitters = 3;

enum class policy : std::uint8_t { reject, caller_runs, discard, discard_oldest, block };

/// What the thread X calls, if there is one.
enum class closer : std::uint8_t { none, shutdown, shutdown_now };

struct setup {
    std::size_t core = 1;
    std::size_t max = 2;
    std::optional<std::size_t> queue = 1;  ///< 0 is a hand-off, and unset is unbounded
    lab::policy policy = lab::policy::reject;
    std::size_t tasks = 3;
    std::size_t submitters = 1;  ///< they are dealt the tasks in turn
    lab::closer closer = lab::closer::shutdown;
    bool prestart = false;
    bool core_times_out = false;
};

}  // namespace weir::lab
