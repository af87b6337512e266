// A pool's stats as short strings, so that one comparison checks several of them and shows all on failure.
#pragma once

#include <weir/thread_pool.hpp>

#include <cstdint>
#include <string>

namespace weir::test {

/// Workers and queued tasks, as in "2/1".
inline std::string threads_and_queued(const thread_pool& pool) {
    const pool_stats now = pool.stats();
    return std::to_string(now.threads).append("/").append(std::to_string(now.queued));
}

/// The task counters that are not zero, as in "submitted 3, completed 2, rejected 1".
inline std::string counters(const pool_stats& stats) {
    std::string text;
    const auto add = [&](const char* name, std::uint64_t value) {
        if (value != 0) text.append(text.empty() ? "" : ", ").append(name).append(" ").append(std::to_string(value));
    };
    add("submitted", stats.submitted);
    add("completed", stats.completed);
    add("failed", stats.failed);
    add("rejected", stats.rejected);
    add("ran_on_caller", stats.ran_on_caller);
    add("dropped", stats.dropped);
    return text;
}

inline std::string counters(const thread_pool& pool) {
    return counters(pool.stats());
}

}  // namespace weir::test
