#include "coach.hpp"

#include <algorithm>

#include "narration.hpp"

namespace weir::lab {
namespace {

bool is_over(const lesson& topic, const story& told) {
    if (told.moves.empty()) return true;
    const auto stages = std::span(told.now().book.stages).first(told.cast.tasks);
    return !topic.ends_with_timeouts && std::ranges::all_of(told.moves, &click::is_timeout) &&
           std::ranges::all_of(stages, [](stage reached) { return reached >= stage::done; });
}

bool holds(const hint& advice, const click& move, const story& told) {
    if (move.by.name != advice.actor || move.is_timeout() != advice.timeout) return false;
    if (advice.timeout) return !told.when(advice.actor, move.name);
    return advice.until.empty() || (move.name != advice.until && !told.when(advice.actor, advice.until));
}

std::optional<suggestion> follow_loaded_run(const story& told, const sim::step& next) {
    for (const click& move : told.moves) {
        if (move.first.thread != next.thread || move.first.kind != next.kind) continue;
        return suggestion{&move,
                          "A failing run is loaded. Follow the marked steps to see it fail; any other step leaves it."};
    }
    return std::nullopt;
}

}  // namespace

std::optional<suggestion> suggest(const lesson& topic, const story& told, const position& place) {
    if (place.played() < place.steps.size()) return follow_loaded_run(told, place.steps[place.played()]);
    if (is_over(topic, told)) return std::nullopt;
    for (const hint& advice : topic.hints) {
        for (const click& move : told.moves) {
            if (holds(advice, move, told)) return suggestion{&move, std::string(advice.text)};
        }
    }
    return suggestion{&*std::ranges::min_element(told.moves, {}, &click::is_timeout),
                      "Step any thread, in any order, until none has anything left to do."};
}

std::optional<outcome> outcome_of(const lesson& topic, const story& told) {
    if (told.failure) {
        const bool stranded = told.failure->kind == sim::failure_kind::stranded_task;
        return outcome{"bug", stranded ? "A task is stranded" : "The pool broke its promise", failure_in(told)};
    }
    if (!is_over(topic, told)) return std::nullopt;
    if (topic.judge == nullptr) return outcome{"shown", "It ended well", "Every task met exactly one fate."};
    finding found = topic.judge(told);
    return outcome{found.on_point ? "shown" : "missed",
                   found.on_point ? "It ended well" : "It ended well, but by another way", std::move(found.text)};
}

}  // namespace weir::lab
