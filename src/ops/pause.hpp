#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace weir::ops {

/// Sleeps until the deadline; false if a stop was requested.
inline bool pause_until(std::chrono::steady_clock::time_point deadline, const std::stop_token& stop) {
    std::mutex unshared;
    std::unique_lock lock(unshared);
    std::condition_variable_any().wait_until(lock, stop, deadline, [] { return false; });
    return !stop.stop_requested();
}

}  // namespace weir::ops
