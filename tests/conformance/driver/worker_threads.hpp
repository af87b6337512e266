// The pool's thread factory, which can be made to fail and knows what its threads are doing.
#pragma once

#include <weir/thread_pool.hpp>

#include <sys/types.h>

#include <cstddef>
#include <mutex>
#include <set>
#include <thread>

namespace conformance {

class worker_threads {
public:
    /// Throws std::system_error while failing.
    std::thread start(weir::task body);
    void set_failing(bool failing);

    /// True if exactly `count` threads are inside the pool's code, and no other is on its way there.
    [[nodiscard]] bool exactly(std::size_t count) const;

    /// True if the kernel has none of them running or waiting for a CPU.
    [[nodiscard]] bool all_asleep() const;

private:
    mutable std::mutex mutex_;  // guards the rest
    bool failing_ = false;
    std::size_t alive_ = 0;
    std::set<pid_t> ids_;
};

}  // namespace conformance
