/// \file
/// Recursive Fibonacci as a measure of forks.
#pragma once

#include "harness/sample.hpp"

#include <cstddef>
#include <functional>
#include <utility>

namespace weir::bench {

inline std::size_t plain_fibonacci(std::size_t n) {
    std::size_t current = 0;
    for (std::size_t next = 1; n > 0; --n) current = std::exchange(next, current + next);
    return current;
}

/// `fibonacci` forks once in every call that recurses.
inline void time_forks(sample& result, const std::function<std::size_t(std::size_t)>& fibonacci) {
    const std::size_t n = result.size();
    result.repeat(plain_fibonacci(n + 1) - 1, [&] { check_equal(fibonacci(n), plain_fibonacci(n), "as the answer"); });
}

}  // namespace weir::bench
