#include "harness/pool_work.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace weir::bench {

namespace {

constexpr std::array<std::string_view, 8> pattern_names = {"flow",   "priority", "handoff", "backlog",
                                                           "memory", "trickle",  "futures", "round_trip"};

}  // namespace

std::string pool_work::arguments() const {
    return std::string(pattern_names.at(static_cast<std::size_t>(pattern))) +
           " producers=" + std::to_string(producers) + " workers=" + std::to_string(workers) +
           " capacity=" + std::to_string(capacity) + " steps=" + std::to_string(steps);
}

pool_work pool_work::from(command& line) {
    const std::string name = line.words().size() == 1 ? line.words()[0] : "";
    const auto* const found = std::find(pattern_names.begin(), pattern_names.end(), name);
    if (found == pattern_names.end()) throw std::invalid_argument("expected one pattern of work, such as 'flow'");
    const pool_work work = {.pattern = static_cast<bench::pattern>(found - pattern_names.begin()),
                            .producers = line.take("producers", 1),
                            .workers = line.take("workers", 2),
                            .capacity = line.take("capacity", 0),
                            .steps = line.take("steps", 0)};
    if (work.producers == 0 || work.workers == 0) throw std::invalid_argument("producers or workers is 0");
    return work;
}

[[gnu::noinline]] void churn(std::size_t steps) {
    std::uint64_t bits = steps | 1;
    for (std::size_t step = 0; step < steps; ++step) {
        bits ^= bits << 13;
        bits ^= bits >> 7;
        bits ^= bits << 17;
    }
    keep(bits);
}

}  // namespace weir::bench
