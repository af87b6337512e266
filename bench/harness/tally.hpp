/// \file
/// Counts the tasks that ran, without making them share a cache line.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>

namespace weir::bench {

/// Counts the calls of add() since it was made. Each thread has its own counter, so a call costs under a nanosecond.
///
///     tally ran;
///     for (std::size_t i = 0; i < n; ++i) pool.execute([] { tally::add(); });
///     ran.await(n);
class tally {
public:
    static constexpr std::chrono::seconds patience{30};

    static void add() {
        if (own_ == nullptr) [[unlikely]]
            enrol();
        // Only this thread writes its counter. The release pairs with the acquire in total().
        own_->store(own_->load(std::memory_order_relaxed) + 1, std::memory_order_release);
    }

    [[nodiscard]] std::size_t count() const { return total() - before_; }

    /// Sleeps until the count is `expected`. Fails the benchmark if it goes past that, or stalls for `patience`.
    void await(std::size_t expected) const;

private:
    static void enrol();
    static std::size_t total();

    static inline constinit thread_local std::atomic<std::size_t>* own_ = nullptr;
    std::size_t before_ = total();
};

}  // namespace weir::bench
