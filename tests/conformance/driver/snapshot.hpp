// Waiting for the pool to settle after a step, and what it looks like then.
#pragma once

#include "gated_task.hpp"
#include "worker_threads.hpp"

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace conformance {

/// How long a step may take to settle, and a pool to terminate.
inline constexpr std::chrono::seconds patience{30};

struct snapshot {
    weir::run_state state{};
    std::size_t threads = 0, active = 0, largest = 0, queued = 0;
    std::uint64_t completed = 0;
    std::vector<int> running;
    std::map<int, std::string_view> futures;
    std::string_view unsettled;  ///< the first condition that fails; empty if all hold

    bool operator==(const snapshot&) const = default;

    /// The tasks that the pool has accepted and not dropped or given back.
    [[nodiscard]] std::uint64_t held() const { return queued + running.size() + completed; }

    /// The fields of a trace line, with the futures that differ from `previous`.
    [[nodiscard]] std::string describe(const snapshot& previous) const;
};

/// What the script has made of the pool. None of it comes from the expected trace.
struct script_facts {
    std::size_t core = 0, max = 0;
    bool core_timeout = false;
    bool expiring = false;
    std::size_t handed_back_alive = 0;  ///< uncancelled tasks that the driver holds after shutdown_now
    std::optional<std::uint64_t> held;  ///< unset if the step may or may not have dropped a task
};

/// Polls until nothing more can happen. Throws stuck if that takes longer than `patience`.
snapshot settle(const weir::thread_pool& pool, const task_table& tasks, const worker_threads& workers,
                const script_facts& facts);

}  // namespace conformance
