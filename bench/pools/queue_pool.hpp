/// \file
/// The pool that people write for themselves: some threads and a blocking queue.
#pragma once

#include "harness/pool_work.hpp"

#include <thread>
#include <utility>
#include <vector>

namespace weir::bench {

/// A Queue is made from a pool_work, and has `push(job)` and `pop()`. An empty job ends a worker.
template <class Queue>
class queue_pool {
public:
    explicit queue_pool(const pool_work& work) : queue_(work) {
        for (std::size_t i = 0; i < work.workers; ++i) threads_.emplace_back([this] { serve(); });
    }

    ~queue_pool() {
        for (std::size_t i = 0; i < threads_.size(); ++i) queue_.push({});
    }

    template <class F, class... Priority>
    void execute(F&& function, Priority... priority) {
        queue_.push(std::forward<F>(function), priority...);
    }

private:
    template <class Job>
    static bool is_empty(const Job& job) {
        if constexpr (requires { job.valid(); }) {
            return !job.valid();
        } else {
            return !job;
        }
    }

    void serve() {
        for (;;) {
            auto job = queue_.pop();
            if (is_empty(job)) return;
            job();
        }
    }

    Queue queue_;
    std::vector<std::jthread> threads_;
};

}  // namespace weir::bench
