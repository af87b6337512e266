/// \file
/// The unit of work that executors pass around.
#pragma once

#include <weir/detail/core/callable.hpp>
#include <weir/detail/core/context.hpp>
#include <weir/detail/core/task_operations.hpp>
#include <weir/errors.hpp>
#include <weir/task_options.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace weir {

class task;

namespace detail {

class future_state;
class task_run;

/// What few tasks have: a task-local context, a priority, an expiry.
struct task_extras;
/// For a task with no future, which inherits no task_scope.
task_extras* capture_context();

template <>
inline constexpr bool may_be_empty<task> = true;

}  // namespace detail

/// A move-only `void()` callable that runs at most once, with the task-local values that were in force when it was
/// made. Destroying one that never ran cancels its future, if it has one. A trivially copyable callable of up to 32
/// bytes is stored in the task, and any other in a recycled block of memory.
///
///     for (weir::task& unrun : pool.shutdown_now()) backup.execute(std::move(unrun));
class task {
public:
    /// An empty task.
    constexpr task() noexcept : storage_{} {}

    /// Wraps `f()` or `f(std::stop_token)`. Throws std::invalid_argument for a null pointer or an empty std::function.
    template <class F>
        requires(!std::is_same_v<std::remove_cvref_t<F>, task> && detail::callable<std::decay_t<F>>)
    task(F&& function) : task() {
        if constexpr (detail::check_fire_and_forget<F>()) {
            detail::require_target(function);
            extras_ = detail::capture_context();
            hold<false>(std::forward<F>(function));
        }
    }

    /// Leaves `other` empty.
    task(task&& other) noexcept
        : operations_(std::exchange(other.operations_, nullptr)),
          label_(other.label_),
          submitted_at_(other.submitted_at_),
          extras_(std::exchange(other.extras_, nullptr)) {
        take_callable(other);
    }

    /// Destroys what this held, and leaves `other` empty.
    task& operator=(task&& other) noexcept {
        if (holds_anything()) {
            replace_with(other);
        } else {
            take(other);
        }
        return *this;
    }

    ~task() {
        if (holds_anything()) clear();
    }

    /// Runs the callable on this thread, destroys it, and leaves the task empty. A cancelled or expired task does
    /// nothing. An exception goes to the task's future; without one it leaves this call. Throws std::logic_error if
    /// the task is empty.
    void operator()();

    /// Whether there is something to run.
    explicit operator bool() const noexcept { return operations_ != nullptr; }

private:
    friend detail::task_access;
    friend detail::task_run;

    template <bool Own, class F>
    void hold(F&& function) {
        using holder = detail::holder_of<std::decay_t<F>, Own>;
        holder::construct(storage_, std::forward<F>(function));
        operations_ = &holder::operations;
    }

    void take(task& other) noexcept {
        operations_ = std::exchange(other.operations_, nullptr);
        label_ = other.label_;
        submitted_at_ = other.submitted_at_;
        extras_ = std::exchange(other.extras_, nullptr);
        take_callable(other);
    }

    void take_callable(task& other) noexcept {
        if (operations_ != nullptr && operations_->relocate != nullptr) [[unlikely]] {
            operations_->relocate(other.storage_, storage_);
        } else {
            storage_ = other.storage_;
        }
    }

    [[nodiscard]] bool holds_anything() const noexcept { return operations_ != nullptr || extras_ != nullptr; }
    void replace_with(task& other) noexcept;
    void clear() noexcept;

    const detail::task_operations* operations_ = nullptr;
    detail::task_storage storage_;  // no initializer, which every move would pay for
    task_label label_;
    detail::sys::time_point submitted_at_ = detail::sys::never;  // set by a pool that measures or bounds waits
    detail::task_extras* extras_ = nullptr;
};

namespace detail {

/// What executors, and nothing else, may do to a task.
struct task_access {
    /// A task that captures no context, for a callable of weir's own.
    template <class F>
    static task bare(F&& function) {
        task result;
        result.hold<true>(std::forward<F>(function));
        return result;
    }

    /// A task that runs `state`, and cancels it if destroyed unrun. It takes over one reference, even if it throws.
    /// The state joins the calling thread's task_scope.
    static task for_state(future_state& state);
    /// The same, but it only has this context, and joins nothing.
    static task for_state(future_state& state, const context& values);
    /// Makes an empty task the one that runs `state`, with no context. It takes over one reference.
    static void point_at(task& work, future_state& state, task_label label) noexcept;
    /// Gives an empty task the calling thread's context. False if that has a task_scope, or for want of memory.
    static bool try_capture_context(task& work) noexcept;
    /// The context that the task will run in. It must not have started.
    static context_node* context_of(const task& work) noexcept;
    static void set_context(task& work, context values);

    /// Has a task whose callable needs no destructor run `state` instead, with a new reference. It keeps its options.
    static void rebind(task& work, future_state& state) noexcept;

    /// The future's state, or null.
    static future_state* state(const task& work) noexcept {
        const bool has_future = work.operations_ != nullptr && work.operations_->run == nullptr;
        return has_future ? work.storage_.as<future_state*>() : nullptr;
    }

    /// The same, for a task that is known to have one.
    static future_state& known_state(const task& work) noexcept { return *work.storage_.as<future_state*>(); }
    /// Empties such a task, which has no extras, and leaves its reference to the caller.
    static void disown_state(task& work) noexcept { work.operations_ = nullptr; }

    /// The callable, if it is an F that is stored in place; otherwise null.
    template <class F>
    static const F* target(const task& work) noexcept {
        return work.operations_ == &held_in_place<F>::operations ? &work.storage_.as<F>() : nullptr;
    }

    /// Writes the options that are set into the task, where they stay through every hand-off. An expiry or a
    /// timeout starts now.
    static void apply(task& work, const task_options& options) {
        if (!options.label.empty()) work.label_ = options.label;
        if (needs_extras(options)) apply_extras(work, options);
    }
    static bool needs_extras(const task_options& options) noexcept {
        return options.priority != 0 || options.expires_after || options.timeout;
    }
    /// Whether apply() would write anything.
    static bool any_set(const task_options& options) noexcept {
        return !options.label.empty() || needs_extras(options);
    }

    /// The options in the task, with the time that is left as its expiry.
    static task_options options(const task& work) noexcept;
    /// Whether a task that is not empty has no future, context, priority or expiry.
    static bool is_plain(const task& work) noexcept {
        return work.extras_ == nullptr && work.operations_->run != nullptr;
    }
    /// For a task that has extras, and is about to run: removes them if they are only a priority that took no memory.
    static bool shed_priority(task& work) noexcept;
    static bool has_extras(const task& work) noexcept { return work.extras_ != nullptr; }
    /// Whether they are more than a priority that took no memory.
    static bool has_own_extras(const task& work) noexcept { return has_extras(work) && !extras_are_shared(work); }
    static task_label label(const task& work) noexcept { return work.label_; }
    static std::int64_t priority(const task& work) noexcept {
        return work.extras_ != nullptr ? extra_priority(work) : 0;
    }
    /// Never, if it has none.
    static sys::time_point expiry(const task& work) noexcept;
    static sys::time_point& submitted_at(task& work) noexcept { return work.submitted_at_; }
    static sys::time_point submitted_at(const task& work) noexcept { return work.submitted_at_; }

    /// An admitted task is one that no overload policy may drop.
    static void mark_admitted(task& work);
    static bool is_admitted(const task& work) noexcept;
    /// Plumbing only carries users' tasks: an adapter's runner, or a call for a thief. Hooks and counters skip it.
    static void mark_plumbing(task& work);
    static bool is_plumbing(const task& work) noexcept { return work.extras_ != nullptr && extra_plumbing(work); }

    /// What apply() changes, for undoing it.
    struct settings {
        task_label label;
        std::int64_t priority;
        sys::time_point expiry;
        const task_scope* scope;
    };
    static settings save(const task& work) noexcept;
    static void restore(task& work, const settings& saved) noexcept;

    /// Destroys the callable unrun, and cancels its future with this reason.
    static void drop(task& work, cancel_reason reason) noexcept;

private:
    static void apply_extras(task& work, const task_options& options);
    static void apply_own_extras(task& work, const task_options& options);
    static void start_timeout(task& work, duration limit);
    static task_extras& extras(task& work);
    static bool extras_are_shared(const task& work) noexcept;
    static std::int64_t extra_priority(const task& work) noexcept;
    static bool extra_plumbing(const task& work) noexcept;
};

}  // namespace detail
}  // namespace weir
