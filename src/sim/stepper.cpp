#include "sim/diagnosis.hpp"
#include "sim/playback.hpp"
#include "sim/pools.hpp"
#include "sim/run.hpp"
#include "sim/trace.hpp"
#include "sim/traps.hpp"

#include <weir/sim/stepper.hpp>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace weir::sim {
namespace {

namespace engine = detail::engine;

// The step by which the last thread goes on within its named step, if it can and the caller has nothing to decide.
const engine::choice* rest_of_named_step(const engine::run& subject) {
    const engine::simulated_thread& thread = *subject.threads()[subject.last_thread()];
    const engine::op next = thread.next.what;
    if (next == engine::op::named_step || next == engine::op::choose || next == engine::op::settle) return nullptr;
    if (next == engine::op::start_thread && subject.find({thread.index, engine::failed_start_variant}) != nullptr) {
        return nullptr;
    }
    const engine::choice* const plain = subject.find({thread.index, 0});
    return plain != nullptr && plain->pace <= engine::pace::hogging ? plain : nullptr;
}

thread_view view_thread(const engine::run& subject, const engine::simulated_thread& thread) {
    thread_view view{.name = thread.name, .where = thread.next.where};
    if (thread.finished) {
        view.status = thread_status::finished;
        return view;
    }
    if (thread.step_name != nullptr) view.step_name = thread.step_name;
    if (subject.is_blocked(thread) && subject.find({thread.index, 0}) == nullptr) {
        view.status = thread_status::blocked;
        view.waits_for = engine::awaited_by(subject, thread);
    }
    if (thread.asleep && thread.deadline != detail::sys::never) {
        view.timeout_in = std::max(thread.deadline, subject.now()) - subject.now();
    }
    return view;
}

}  // namespace

struct stepper::state {
    std::function<void()> body;
    std::unique_ptr<engine::run> current;
};

stepper::stepper(std::function<void()> body, const options& how) : state_(std::make_unique<state>()) {
    engine::validate(body, how);
    const engine::traps guard(how.patience);
    state_->body = std::move(body);
    state_->current = std::make_unique<engine::run>(state_->body, how);
}

stepper::stepper(std::function<void()> body, std::string_view schedule) : state_(std::make_unique<state>()) {
    const engine::schedule plan = engine::load_schedule(schedule);
    engine::validate(body, plan.how);
    const engine::traps guard(plan.how.patience);
    state_->body = std::move(body);
    state_->current = engine::restore(state_->body, plan);
}

stepper::stepper(stepper&&) noexcept = default;
stepper& stepper::operator=(stepper&&) noexcept = default;
stepper::~stepper() = default;

std::vector<step> stepper::enabled() const {
    const engine::run& subject = *state_->current;
    std::vector<engine::choice> choices(subject.choices().begin(), subject.choices().end());
    std::ranges::sort(choices, {}, [](const engine::choice& next) { return std::pair(next.thread, next.variant); });
    std::vector<step> steps;
    steps.reserve(choices.size());
    for (const engine::choice& next : choices) steps.push_back(engine::describe(subject, next));
    return steps;
}

void stepper::take(const step& which, stride how_far) {
    engine::run& subject = *state_->current;
    const engine::choice* next = nullptr;
    if (which.thread < engine::most_threads && which.variant < engine::most_variants) {
        next = subject.find({static_cast<std::uint16_t>(which.thread), static_cast<std::uint16_t>(which.variant)});
    }
    if (next == nullptr) {
        throw std::invalid_argument(subject.finished() ? "the run has finished"
                                                       : "thread " + std::to_string(which.thread) + " has no step " +
                                                             std::to_string(which.variant) + " to take now");
    }
    const engine::traps guard(subject.settings().patience);
    while (next != nullptr) {
        subject.take(*next);
        next = how_far == stride::named_step ? rest_of_named_step(subject) : nullptr;
    }
}

void stepper::rewind(std::size_t count) {
    const engine::run& before = *state_->current;
    const engine::traps guard(before.settings().patience);
    auto again = std::make_unique<engine::run>(state_->body, before.settings());
    for (const engine::taken_step& earlier :
         std::span(before.history()).first(std::min(count, before.history().size()))) {
        const engine::choice* const next = again->find({earlier.chosen.thread, earlier.chosen.variant});
        if (next != nullptr) again->take(*next);
        if (next == nullptr || again->history().back().done.where.line() != earlier.done.where.line()) {
            throw std::invalid_argument("the body is not deterministic: it did not repeat its earlier steps");
        }
    }
    state_->current = std::move(again);
}

std::vector<step> stepper::history() const {
    return engine::describe_history(*state_->current);
}

std::string stepper::schedule() const {
    return engine::schedule_text(*state_->current);
}

const options& stepper::settings() const noexcept {
    return state_->current->settings();
}

std::vector<thread_view> stepper::threads() const {
    std::vector<thread_view> views;
    for (const auto& thread : state_->current->threads()) views.push_back(view_thread(*state_->current, *thread));
    return views;
}

std::vector<pool_view> stepper::pools() const {
    engine::run& subject = *state_->current;
    const auto& cause = subject.failure();
    const bool damaged = cause && (cause->kind == failure_kind::crashed || cause->kind == failure_kind::stuck);
    return damaged ? std::vector<pool_view>() : engine::view_pools(subject, engine::pool_filter::all);
}

std::chrono::nanoseconds stepper::elapsed() const noexcept {
    return state_->current->now() - engine::run::start_time;
}

bool stepper::finished() const noexcept {
    return state_->current->finished();
}

std::optional<failure> stepper::failure() const {
    const engine::run& subject = *state_->current;
    if (!subject.failure()) return std::nullopt;
    return engine::describe_failure(subject, *subject.failure());
}

}  // namespace weir::sim
