// One run of one task. Every executor runs tasks through this, or through task::operator(), which does.
#pragma once

#include <weir/detail/core/future_state.hpp>
#include <weir/task.hpp>

#include <cstdint>
#include <exception>
#include <optional>
#include <stop_token>
#include <utility>

#include "core/run_frame.hpp"
#include "core/task_extras.hpp"

namespace weir::detail {

/// While it lives, the task is the thread's current one and its task-locals are in force. Its end empties the task
/// and only then completes the future, so whatever the executor does after invoke() happens before `get` returns.
///
///     task_run run(work, &executor);
///     if (run.start()) run.invoke();
///     run.report_failure();
class task_run {
public:
    /// The task follows the rules of `owner`. With none it is part of whatever the thread is doing already.
    /// With `unwoken`, the end may leave a word there for the caller to wake: threads sleep on it for the future.
    [[gnu::always_inline]] task_run(task& work, executor_state* owner, thread_context& thread = this_thread(),
                                    const sys::word** unwoken = nullptr) noexcept
        : work_(work),
          owner_(owner),
          unwoken_(unwoken),
          state_(task_access::state(work)),
          frame_(state_, rules_for(owner, thread.frame), thread),
          outer_locals_(std::exchange(thread.locals, take_locals(work))) {
        frame_.rules.run = this;
    }
    /// For a task with no extras, whose state has been started. It needs no start().
    [[gnu::always_inline]] task_run(task& work, future_state& started, executor_state& owner,
                                    thread_context& thread) noexcept
        : work_(work),
          owner_(&owner),
          unwoken_(nullptr),
          state_(&started),
          frame_(state_, {&owner, owner.errors(), this}, thread),
          outer_locals_(std::exchange(thread.locals, nullptr)),
          phase_(phase::started) {}
    task_run(const task_run&) = delete;
    task_run& operator=(const task_run&) = delete;

    [[gnu::always_inline]] ~task_run() {
        context_node* const locals = std::exchange(frame_.thread().locals, outer_locals_);
        if (locals == nullptr && !work_.holds_anything()) return;
        frame_.subject = nullptr;
        frame_.rules.run = outer();
        if (locals != nullptr) [[unlikely]]
            locals->release();
        if (work_.holds_anything()) end();
    }

    /// For code that is running as a task.
    static const task_run& current() noexcept {
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): such a thread has a frame
        return *this_thread().frame->rules.run;
    }

    /// Claims the task. False if it was cancelled, or its time has run out; it must then not be invoked.
    bool start() noexcept {
        if (work_.extras_ != nullptr) [[unlikely]]
            return start_with_extras();
        if (state_ != nullptr && !state_->try_start()) return false;
        phase_ = phase::started;
        return true;
    }

    /// Calls the callable and destroys it. Only the unwinding of pthread_exit() or pthread_cancel() leaves this call.
    [[gnu::always_inline]] void invoke() {
        try {
            if (state_ == nullptr) return std::exchange(work_.operations_, nullptr)->run(work_.storage_);
            phase_ = state_->invoke() ? phase::returned : phase::completes_itself;
        } catch (const cancelled_error& cancelled) {
            note_escaped(cancelled);
        } catch (...) {
            error_ = std::current_exception();
            if (!error_) throw;
            phase_ = phase::threw;
        }
        if (state_ != nullptr && phase_ != phase::completes_itself) state_->drop_callable();
    }

    /// After invoking a plain task: whether it left nothing behind, so that this run can invoke another in its place.
    [[nodiscard]] bool reusable() const noexcept {
        return phase_ == phase::started && frame_.thread().locals == nullptr;
    }

    /// After invoking one with no extras: if the end would only have its state finish by itself, leaves that call and
    /// the task's reference to the caller, and returns true.
    [[nodiscard]] bool leave_finishing_to_caller() noexcept {
        if (phase_ != phase::completes_itself || has_given_token()) [[unlikely]]
            return false;
        task_access::disown_state(work_);
        return true;
    }

    [[nodiscard]] bool expired() const noexcept { return phase_ == phase::expired; }
    [[nodiscard]] bool has_future() const noexcept { return state_ != nullptr && !state_->is_stand_in(); }
    [[nodiscard]] future_state* state() const noexcept { return state_; }
    /// The executor that is running the task itself, or null if the task was simply called.
    [[nodiscard]] executor_state* owner() const noexcept { return owner_; }
    [[nodiscard]] const char* label() const noexcept { return work_.label_.c_str(); }
    /// The run that this one is inside, or null.
    [[nodiscard]] task_run* outer() const noexcept {
        return frame_.outer() != nullptr ? frame_.outer()->rules.run : nullptr;
    }
    /// Whether the task is an adapter's, and only runs others.
    [[nodiscard]] bool is_runner() const noexcept { return state_ != nullptr && task_access::is_plumbing(work_); }
    /// What the callable threw; null if it returned or was cancelled.
    [[nodiscard]] const std::exception_ptr& error() const noexcept { return error_; }

    /// Reports that exception, unless a future will take it.
    void report_failure() const noexcept;

    /// From inside the callable, when nothing is left for it to do but complete a future: see thread_host. A task
    /// that runs inside another, as under `caller_runs`, leaves its worker busy.
    void note_nearly_done() const noexcept {
        thread_host* const host = frame_.thread().host;
        const bool inside_another = frame_.outer() != nullptr && frame_.outer()->rules.run != nullptr;
        if (host != nullptr && &host->pool() == owner_ && !inside_another) host->start_finishing();
    }

    [[nodiscard]] bool stop_requested() const noexcept;
    [[nodiscard]] cancel_cause stop_cause() const noexcept;
    [[nodiscard]] std::stop_token stop_token();
    /// For a task with a future, while it has no fork running. Relaxed: it has joined any that set the link.
    [[nodiscard]] bool has_given_token() const noexcept { return link_.load(std::memory_order_relaxed) != nullptr; }
    /// No later request reaches the tokens that it has given.
    void retire_token() noexcept;

private:
    enum class phase : std::uint8_t { unclaimed, expired, started, returned, threw, gave_up, completes_itself };
    struct stop_link;

    static run_rules rules_for(executor_state* owner, const run_frame* outer) noexcept {
        if (owner != nullptr) return {owner, owner->errors()};
        return outer != nullptr ? run_rules{outer->rules.owner, outer->rules.errors} : run_rules();
    }

    static context_node* take_locals(task& work) noexcept {
        return work.extras_ != nullptr && work.extras_->locals ? work.extras_->locals.leak() : nullptr;
    }

    void note_escaped(const cancelled_error& cancelled) noexcept;
    bool start_with_extras() noexcept;
    bool past_expiry(const task_scope* scope) noexcept;
    void end() noexcept;
    void succeed() noexcept;

    task& work_;
    executor_state* owner_;
    const sys::word** unwoken_;
    future_state* state_;
    run_frame frame_;
    sys::stat_counter<stop_link*> link_ = nullptr;
    context_node* outer_locals_;
    std::exception_ptr error_;
    phase phase_ = phase::unclaimed;
    bool in_scope_ = false;              // which listens to the state
    std::optional<cancel_cause> cause_;  // none: abandoned
};

/// Runs a task of an executor that has no state, as that executor's: it sees no other's stop request. An exception that
/// no future takes goes to `errors`.
void run_unowned(task& work, const error_sink* errors);

}  // namespace weir::detail
