#include "lab_request.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <span>
#include <stdexcept>

namespace weir::lab {
namespace {

constexpr std::array<std::string_view, 5> policy_names = {"reject", "caller_runs", "discard", "discard_oldest",
                                                          "block"};
constexpr std::array<std::string_view, 3> closer_names = {"none", "shutdown", "shutdown_now"};
constexpr std::array<std::string_view, 4> action_names = {"show", "step", "timeout", "undo"};
constexpr std::array<std::string_view, 2> switch_names = {"off", "on"};
constexpr std::string_view unbounded_name = "unbounded";

[[noreturn]] void refuse_value(std::string_view key, std::string_view value, const std::string& wanted) {
    throw std::invalid_argument(std::string(key) + " is " + excerpt(value) + "; it must be " + wanted + ".");
}

std::size_t to_number(std::string_view key, std::string_view value, std::size_t least, std::size_t most) {
    std::size_t number = 0;
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
    if (error != std::errc() || end != value.data() + value.size() || number < least || number > most) {
        refuse_value(key, value, "a whole number from " + std::to_string(least) + " to " + std::to_string(most));
    }
    return number;
}

/// The pairs of a request that have not been read yet.
class fields {
public:
    explicit fields(std::string_view text) {
        while (!text.empty()) {
            const std::string_view pair = text.substr(0, text.find('&'));
            text.remove_prefix(std::min(pair.size() + 1, text.size()));
            const std::size_t mark = pair.find('=');
            if (mark == std::string_view::npos || mark + 1 == pair.size()) {
                throw std::invalid_argument("The link is damaged: " + excerpt(pair) + " has no value.");
            }
            if (!left_.emplace(pair.substr(0, mark), pair.substr(mark + 1)).second) {
                throw std::invalid_argument("The link is damaged: it has " + excerpt(pair.substr(0, mark)) + " twice.");
            }
        }
    }

    std::optional<std::string_view> text(std::string_view key) {
        const auto found = left_.extract(key);
        return found ? std::optional(found.mapped()) : std::nullopt;
    }

    std::optional<std::size_t> number(std::string_view key, std::size_t least, std::size_t most) {
        const auto value = text(key);
        return value ? std::optional(to_number(key, *value, least, most)) : std::nullopt;
    }

    template <class Choice>
    void choose(std::string_view key, std::span<const std::string_view> names, Choice& into) {
        const auto value = text(key);
        if (!value) return;
        const auto found = std::ranges::find(names, *value);
        if (found == names.end()) refuse_value(key, *value, "one of " + listed(names));
        into = static_cast<Choice>(found - names.begin());
    }

    void require_none_left() const {
        if (left_.empty()) return;
        throw std::invalid_argument("The link is damaged: " + excerpt(left_.begin()->first) +
                                    " does not belong in it.");
    }

private:
    static std::string listed(std::span<const std::string_view> names) {
        std::string list;
        for (const std::string_view name : names) list.append(list.empty() ? "" : ", ").append(name);
        return list;
    }

    std::map<std::string_view, std::string_view> left_;
};

setup read_setup(fields& given) {
    setup own;
    own.core = given.number("core", 0, most_workers).value_or(own.core);
    own.max = given.number("max", 1, most_workers).value_or(own.max);
    if (const auto queue = given.text("queue")) {
        own.queue = *queue == unbounded_name ? std::nullopt : std::optional(to_number("queue", *queue, 0, most_queued));
    }
    own.tasks = given.number("tasks", 1, most_tasks).value_or(own.tasks);
    own.submitters = given.number("submitters", 1, most_submitters).value_or(own.submitters);
    given.choose("policy", policy_names, own.policy);
    given.choose("closer", closer_names, own.closer);
    if (own.max < own.core) refuse_value("max", std::to_string(own.max), "at least core, " + std::to_string(own.core));
    if (own.tasks < own.submitters) {
        refuse_value("tasks", std::to_string(own.tasks), "at least one for each submitter");
    }
    return own;
}

}  // namespace

request parse_request(std::string_view text) {
    if (text.size() > longest_request) {
        throw std::invalid_argument("The link is over the limit of " + std::to_string(longest_request) +
                                    " characters.");
    }
    fields given(text);
    request asked;
    link& place = asked.link;
    place.lesson = given.text("lesson").value_or("");
    if (place.lesson == free_play) place.own = read_setup(given);
    for (const auto& [key, is_on] : safeguard_keys) given.choose(key, switch_names, place.safeguards.*is_on);
    given.choose("atomic", switch_names, place.atomic);
    place.at = given.number("at", 0, most_operations);
    place.schedule = given.text("run").value_or("");
    if (place.at && place.schedule.empty()) throw std::invalid_argument("The link is damaged: its run is missing.");

    given.choose("do", action_names, asked.action);
    asked.actor = given.number("actor", 0, most_operations).value_or(0);
    asked.seed = given.number("seed", 1, 1'000'000).value_or(1);
    given.require_none_left();
    return asked;
}

std::string to_text(const link& place) {
    std::string text;
    const auto add = [&](std::string_view key, std::string_view value) {
        if (!value.empty()) text.append(text.empty() ? "" : "&").append(key).append("=").append(value);
    };
    add("lesson", place.lesson);
    if (place.lesson == free_play) {
        add("core", std::to_string(place.own.core));
        add("max", std::to_string(place.own.max));
        add("queue", queue_text(place.own));
        add("policy", to_string(place.own.policy));
        add("tasks", std::to_string(place.own.tasks));
        add("submitters", std::to_string(place.own.submitters));
        add("closer", to_string(place.own.closer));
    }
    for (const auto& [key, is_on] : safeguard_keys) add(key, place.safeguards.*is_on ? "" : "off");
    add("atomic", place.atomic ? "on" : "");
    add("at", place.at ? std::to_string(*place.at) : "");
    add("run", place.schedule);  // last, so that its checksum notices a link that was cut short
    return text;
}

std::string_view to_string(policy which) {
    return policy_names.at(static_cast<std::size_t>(which));
}

std::string_view to_string(closer which) {
    return closer_names.at(static_cast<std::size_t>(which));
}

std::string queue_text(const setup& pool) {
    return pool.queue ? std::to_string(*pool.queue) : std::string(unbounded_name);
}

std::string excerpt(std::string_view text) {
    constexpr std::size_t longest = 30;
    std::string shown(text.substr(0, longest));
    std::ranges::replace_if(shown, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '?');
    return '"' + shown + (text.size() > longest ? "...\"" : "\"");
}

}  // namespace weir::lab
