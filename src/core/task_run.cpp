#include "core/task_run.hpp"

#include <weir/detail/core/block.hpp>

#include "core/error_sink.hpp"
#include "core/outcome_watch.hpp"
#include "core/task_scope.hpp"

namespace weir::detail {
namespace {

struct forward_stop {
    std::stop_source to;
    void operator()() noexcept { sys::request_stop(to); }
};

}  // namespace

/// Passes the executor's stop request on to the token of a task that has a future.
struct task_run::stop_link : block_allocated {
    stop_link(const std::stop_token& from, const std::stop_source& to) : callback(from, forward_stop{to}) {}
    sys::stop_callback<forward_stop> callback;
};

void task_run::report_failure() const noexcept {
    if (!error_ || has_future()) return;
    if (const outcome_watch* const watch = outcome_watch::around(frame_)) watch->hear_of(*this);
    report_to(frame_.rules.errors, error_kind::task_failed, "a task threw", label(), error_);
}

/// It is a cancellation only if somebody asked for one, or will see it in the future.
void task_run::note_escaped(const cancelled_error& cancelled) noexcept {
    if ((state_ != nullptr && !state_->was_read()) || stop_requested()) {
        phase_ = phase::gave_up;
        cause_ = cancelled.cause();
    } else {
        phase_ = phase::threw;
        error_ = std::current_exception();
    }
}

bool task_run::stop_requested() const noexcept {
    const executor_state* const executor = frame_.rules.owner;
    return (state_ != nullptr && state_->stop_requested()) || (executor != nullptr && executor->stopping());
}

cancel_cause task_run::stop_cause() const noexcept {
    return state_ != nullptr && state_->stop_requested() ? state_->cause() : cancel_cause();
}

std::stop_token task_run::stop_token() {
    const executor_state* const executor = frame_.rules.owner;
    // Only its executor can stop a task with no future, and one that has stopped takes no next task to leak into.
    if (state_ == nullptr) return executor != nullptr ? executor->stop_token() : std::stop_token();
    const std::stop_source source = state_->stop_source();
    if (link_.load() == nullptr && executor != nullptr) {
        // The forks of one task may all ask at once, on different threads.
        auto* const made = new stop_link(executor->stop_token(), source);
        if (stop_link* none = nullptr; !link_.compare_exchange_strong(none, made)) delete made;
    }
    return source.get_token();
}

void task_run::retire_token() noexcept {
    delete link_.exchange(nullptr);
    state_->forget_stop_source();
}

bool task_run::start_with_extras() noexcept {
    const context_node* const values = frame_.thread().locals;
    if (values != nullptr && state_ != nullptr) task_scope::prefetch(*values, *state_);
    const task_scope* const scope = values != nullptr ? values->scope() : nullptr;
    if (past_expiry(scope)) return false;
    in_scope_ = scope != nullptr;
    if (state_ != nullptr && !(in_scope_ ? state_->try_start_linked() : state_->try_start())) return false;
    phase_ = phase::started;
    return true;
}

bool task_run::past_expiry(const task_scope* scope) noexcept {
    if (scope != nullptr) cause_ = scope->overdue();
    if (!cause_ && work_.extras_->expiry != sys::never && sys::now() >= work_.extras_->expiry)
        cause_ = cancel_reason::expired;
    if (!cause_) return false;
    if (state_ == nullptr || state_->status() == task_status::pending || state_->reason() == cancel_reason::timed_out)
        phase_ = phase::expired;
    if (const outcome_watch* const watch = outcome_watch::around(frame_)) watch->hear_of(*this);
    return true;
}

void task_run::end() noexcept {
    if (state_ == nullptr) return work_.clear();

    delete link_.load();
    release_extras(std::exchange(work_.extras_, nullptr));
    work_.operations_ = nullptr;
    if (phase_ == phase::returned && !in_scope_) return succeed();
    const auto state = counted<future_state>::adopt(state_);
    const cancel_cause cause = cause_.value_or(cancel_reason::abandoned);
    switch (phase_) {
        case phase::threw: return state->fail(std::move(error_), label());
        case phase::started: state->drop_callable(); [[fallthrough]];
        case phase::gave_up: return state->give_up(cause);
        case phase::unclaimed:
        case phase::expired: return state->drop_unrun(cause);
        case phase::completes_itself: return state->finish_by_itself();
        case phase::returned: return state->succeed();
    }
}

inline void task_run::succeed() noexcept {
    const sys::word* sleepers = state_->succeed_and_release();
    if (sleepers == nullptr) return;
    if (unwoken_ == nullptr) return sys::wake_all(sleepers);
    *unwoken_ = sleepers;
}

void run_unowned(task& work, const error_sink* errors) {
    const run_frame apart(nullptr, {.errors = errors});
    task_run run(work, nullptr);
    if (run.start()) run.invoke();
    run.report_failure();
}

}  // namespace weir::detail
