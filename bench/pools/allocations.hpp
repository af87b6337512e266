/// \file
/// Counts what a pool allocates for each task.
#pragma once

#include "pools/patterns.hpp"

#include <array>
#include <atomic>
#include <thread>

namespace weir::bench {

/// Tasks go in bursts, so that the queue does not grow. `burst(n)` runs n tasks, and returns how many did run.
inline void count_allocations(sample& result, const std::function<std::size_t(std::size_t)>& burst) {
    constexpr std::size_t length = 100;
    const std::size_t bursts = (result.size() + length - 1) / length;
    const std::function<void()> all = [&] {
        for (std::size_t i = 0; i < bursts; ++i) check_equal(burst(length), length);
    };
    all();
    result.record("allocations", static_cast<double>(allocations_during(all)) / static_cast<double>(bursts * length));
}

template <class Pool>
void allocations_per_execute(const pool_work& work, sample& result) {
    // Not a tally, which allocates on a thread's first task.
    std::atomic<std::size_t> ran = 0;
    Pool pool(work);
    const auto task = [&ran, padding = std::array<char, 24>{}] {
        keep(&padding);
        ++ran;
    };
    static_assert(sizeof task == 32);
    count_allocations(result, [&](std::size_t length) {
        for (std::size_t i = 0; i < length; ++i) pool.execute(task);
        const auto deadline = clock::now() + tally::patience;
        while (ran < length && clock::now() < deadline) std::this_thread::sleep_for(std::chrono::microseconds(20));
        return ran.exchange(0);
    });
}

template <class Pool>
void allocations_per_submit(const pool_work& work, sample& result) {
    Pool pool(work);
    const auto task = [captures = std::array<std::size_t, 4>{1}] { return captures[0]; };
    static_assert(sizeof task == 32);
    std::vector<decltype(submit_to(pool, task))> futures;
    count_allocations(result, [&](std::size_t length) {
        std::size_t ran = 0;
        for (std::size_t i = 0; i < length; ++i) futures.push_back(submit_to(pool, task));
        for (auto& future : futures) ran += future.get();
        futures.clear();
        return ran;
    });
}

}  // namespace weir::bench
