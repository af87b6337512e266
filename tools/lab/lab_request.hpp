// What the page sends: a link, which is `key=value` pairs joined by `&`, and perhaps something to do with it.
#pragma once

#include <weir/sim/explore.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "setup.hpp"

namespace weir::lab {

inline constexpr std::size_t longest_request = 16'000;
inline constexpr std::size_t most_operations = 4'000;
inline constexpr std::string_view free_play = "free";

struct safeguard_key {
    std::string_view key;
    bool sim::safeguards::* is_on;
};

inline constexpr std::array<safeguard_key, 3> safeguard_keys = {{
    {"second_look", &sim::safeguards::second_look},
    {"last_look", &sim::safeguards::last_look},
    {"shared_control_word", &sim::safeguards::shared_control_word},
}};

/// Everything that is needed to show a run. The server keeps nothing between requests.
struct link {
    std::string lesson = {};  ///< empty: the first
    setup own = {};           ///< for free play
    sim::safeguards safeguards = {};
    bool atomic = false;                 ///< a click is one atomic operation
    std::optional<std::size_t> at = {};  ///< in a loaded run, how many of its operations have been played
    std::string schedule = {};           ///< empty: the opening position
};

enum class action : std::uint8_t { show, step, timeout, undo };

struct request {
    lab::link link = {};
    lab::action action = lab::action::show;
    std::size_t actor = 0;   ///< the thread of a step or timeout
    std::uint64_t seed = 1;  ///< for a batch of random runs
};

/// Throws std::invalid_argument with a sentence for the user. The lesson and the schedule are not looked up.
[[nodiscard]] request parse_request(std::string_view text);

[[nodiscard]] std::string to_text(const link& place);

[[nodiscard]] std::string_view to_string(policy which);
[[nodiscard]] std::string_view to_string(closer which);
[[nodiscard]] std::string queue_text(const setup& pool);

/// The user's text in quotes, short and printable, for a message.
[[nodiscard]] std::string excerpt(std::string_view text);

}  // namespace weir::lab
