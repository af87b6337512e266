// A schedule, and its form as text.
#pragma once

#include <weir/sim/explore.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weir::detail::engine {

inline constexpr std::size_t most_threads = 1'000;
inline constexpr std::size_t most_variants = 1'000;
inline constexpr std::size_t most_steps = 10'000'000;

/// One of the steps that could come next.
struct turn {
    std::uint16_t thread = 0;
    std::uint16_t variant = 0;

    friend bool operator==(const turn&, const turn&) = default;
};

/// The same turn, several times in a row.
struct stretch {
    turn taken;
    std::uint32_t count = 0;

    friend bool operator==(const stretch&, const stretch&) = default;
};

struct schedule {
    std::uint32_t build = 0;
    std::uint32_t fingerprint = 0;  ///< of the operations that the stretches led to
    sim::options how;               ///< only what decides which steps are possible is kept in the text
    std::vector<stretch> stretches;
};

std::string to_text(const schedule& plan);

/// Ignores white space. Throws std::invalid_argument, naming the cause.
schedule parse_schedule(std::string_view text);

/// Differs between builds of the program or of weir::sim.
std::uint32_t build_id();

constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t value) noexcept {
    hash = (hash ^ value) * 0x9E37'79B9'7F4A'7C15U;
    return hash ^ (hash >> 32U);
}

}  // namespace weir::detail::engine
