// Waiting until a pool's workers sleep.
#pragma once

#include "support/eventually.hpp"
#include "support/process.hpp"

#include <weir/pool_handle.hpp>

#include <cstddef>
#include <vector>

namespace weir::test {

/// Returns once every worker is asleep, idle or in a task, or false if that takes longer than `patience`.
/// None of them may be about to leave.
[[nodiscard]] inline bool await_parked(const thread_pool& pool) {
    const auto switches = [&]() -> std::size_t {
        const std::vector<worker_info> workers = pool_handle(pool).workers();
        if (workers.size() != pool.stats().threads) return 0;
        std::size_t total = 1;
        for (const worker_info& worker : workers) {
            if (worker.os_id == 0 || !is_asleep(worker.os_id)) return 0;
            total += context_switches(worker.os_id);
        }
        return total;
    };
    // Twice, since one worker may be asleep on a lock that another is about to release.
    return eventually([&] {
        const std::size_t first = switches();
        return first != 0 && first == switches();
    });
}

}  // namespace weir::test
