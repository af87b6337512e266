#include "sim/playback.hpp"
#include "sim/run.hpp"
#include "sim/strategies.hpp"
#include "sim/trace.hpp"
#include "sim/traps.hpp"

#include <weir/sim/explore.hpp>

#include <bit>
#include <memory>
#include <stdexcept>
#include <utility>

namespace weir::sim {
namespace {

namespace engine = detail::engine;

bool failed_as(const engine::run& subject, failure_kind kind) {
    return subject.failure() && subject.failure()->kind == kind;
}

// A thread that was abandoned inside unknown code may have left a real lock held.
bool is_safe_to_repeat(const engine::run& subject) {
    return !failed_as(subject, failure_kind::stuck);
}

bool repeats_itself(const std::function<void()>& body, const engine::run& first) {
    engine::run second(body, first.settings());
    if (!engine::follow(second, first.stretches()) || second.fingerprint() != first.fingerprint()) return false;
    return first.failure() ? failed_as(second, first.failure()->kind) : second.finished() && !second.failure();
}

failure describe_nondeterminism(const engine::run& subject) {
    std::string message =
        "the body did different things under the same schedule. Look for state that outlives a run, a real clock, "
        "a random number, or an order that depends on addresses";
    if (subject.failure()) message += ". One run failed with: " + subject.failure()->message;
    return engine::describe_failure(subject, {failure_kind::nondeterministic, message});
}

failure describe_simplest(const std::function<void()>& body, std::unique_ptr<engine::run> failed) {
    const bool endless =
        failed_as(*failed, failure_kind::never_ends) || failed->history().size() == failed->settings().max_steps;
    if (is_safe_to_repeat(*failed) && !endless) failed = engine::simplify(body, std::move(failed));
    return engine::describe_failure(*failed, *failed->failure());
}

void count_run(report& result, const engine::run& subject) {
    ++result.schedules;
    if (subject.failure()) ++result.failures;
    if (failed_as(subject, failure_kind::stranded_task)) ++result.stranded;
}

}  // namespace

report explore(const std::function<void()>& body, const options& how) {
    engine::validate(body, how);
    const engine::traps guard(how.patience);
    const std::unique_ptr<engine::search> search = engine::make_search(how);
    const std::uint64_t limit = how.schedules.value_or(how.strategy == strategy::exhaustive ? 1'000'000 : 10'000);

    report result;
    for (bool go_on = true; go_on && result.schedules < limit && !search->exhausted();) {
        auto subject = std::make_unique<engine::run>(body, how);
        const bool consistent = search->drive(*subject);
        count_run(result, *subject);
        const bool first_failure = subject->failure() && !result.failure;
        const bool verify = (first_failure || std::has_single_bit(result.schedules)) && is_safe_to_repeat(*subject);
        if (is_safe_to_repeat(*subject) && (!consistent || (verify && !repeats_itself(body, *subject)))) {
            if (!subject->failure()) ++result.failures;
            result.failure = describe_nondeterminism(*subject);
            return result;
        }
        go_on = !subject->failure() || (how.keep_going && is_safe_to_repeat(*subject));
        if (first_failure) result.failure = describe_simplest(body, std::move(subject));
    }
    result.complete = search->exhausted();
    return result;
}

report replay(const std::function<void()>& body, std::string_view schedule) {
    engine::validate(body, {});
    const engine::traps guard(options{}.patience);
    std::unique_ptr<engine::run> subject;
    try {
        subject = engine::restore(body, engine::load_schedule(schedule));
    } catch (const std::invalid_argument& refusal) {
        const std::string message = refusal.what();
        return {.failures = 1, .failure = failure{failure_kind::bad_schedule, message, message + '\n'}};
    }
    engine::finish_plainly(*subject);
    report result;
    count_run(result, *subject);
    if (subject->failure()) result.failure = engine::describe_failure(*subject, *subject->failure());
    return result;
}

}  // namespace weir::sim
