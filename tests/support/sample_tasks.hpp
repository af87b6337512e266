// Tasks that many tests need. Plain functions share one instantiation of `submit`, where each lambda makes its own.
#pragma once

#include "support/eventually.hpp"

#include <weir/this_task.hpp>

#include <stdexcept>
#include <string>
#include <thread>

namespace weir::test {

inline void nothing() {}

inline int seven() {
    return 7;
}

/// Throws std::runtime_error("boom").
inline void boom() {
    throw std::runtime_error("boom");
}

/// Ends when it is asked to stop. Throws if that takes so long that the test has failed.
inline void sleep_until_stopped() {
    if (this_task::sleep_for(2 * patience)) throw std::logic_error("no stop was requested");
}

inline bool stop_was_requested() {
    return this_task::stop_requested();
}

inline std::string worker_name() {
    return std::string(this_task::thread_name());
}

inline std::thread::id running_thread() {
    return std::this_thread::get_id();
}

}  // namespace weir::test
