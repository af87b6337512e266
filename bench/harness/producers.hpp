/// \file
/// Threads that submit at the same time.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace weir::bench {

/// The threads are started once, so that starting them is never timed. The caller is one of them.
class producers {
public:
    producers(std::size_t count, std::function<void()> produce);
    ~producers();

    /// Each calls `produce` once. Returns when the caller's own call has.
    void release();

private:
    void serve();

    std::function<void()> produce_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::size_t releases_ = 0;
    bool closed_ = false;
    std::vector<std::jthread> threads_;
};

}  // namespace weir::bench
