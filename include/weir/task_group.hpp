/// \file
/// Tasks that are waited for, and cancelled, as one.
#pragma once

#include <weir/detail/parallel/group_task.hpp>
#include <weir/duration.hpp>
#include <weir/executor.hpp>
#include <weir/future.hpp>
#include <weir/make_task.hpp>

#include <exception>
#include <stop_token>
#include <type_traits>
#include <utility>

namespace weir {

class fork_join_pool;

namespace detail {
class group_members;
}

/// The last argument of task_group's constructor.
struct group_options {
    std::stop_token stop = {};  ///< a stop request cancels the group for good, and waits then throw cancelled_error
    bool keep_going = false;    ///< whether the other tasks go on after one has failed
};

/// No task outlives its group, so tasks may refer to the variables declared before it. The first to fail, or to be
/// dropped by the executor, cancels the rest. Every function is safe to call from any thread, and all but the waits
/// from the group's own tasks.
///
///     weir::task_group group(pool);
///     for (const auto& file : files) group.spawn([&] { index(file); });
///     group.wait();
class task_group {
public:
    /// Throws std::invalid_argument for an empty executor.
    explicit task_group(const executor& on, const group_options& options = {}) : members_(members_for(on, options)) {}
    /// The same. On a worker of that pool it is quicker than making a handle.
    explicit task_group(const fork_join_pool& on, const group_options& options = {})
        : members_(members_for(on, options)) {}
    /// A temporary pool would be closed before the group was used.
    explicit task_group(const fork_join_pool&& on, const group_options& options = {}) = delete;
    task_group(const task_group&) = delete;
    task_group& operator=(const task_group&) = delete;
    /// Waits, after cancelling if an exception is leaving the scope. A failure that no wait threw goes to `on_error`.
    ~task_group();

    /// Submits `function`, and destroys its value before a wait returns. If the executor throws, the group is
    /// unaffected. In a cancelled group, `function` is destroyed unrun.
    template <class F>
    void spawn(F&& function, const task_options& options = {}) {
        if constexpr (!detail::check_callable<F>()) {
            return;
        } else if constexpr (!detail::is_future<detail::call_result_t<F>>) {
            detail::require_target(function);
            auto& state = *new detail::group_call<std::decay_t<F>>(std::in_place, std::forward<F>(function));
            // A copy, so that options which are not needed need not be made.
            if (detail::task_access::needs_extras(options)) return spawn_call(state, task_options(options));
            spawn_plain(state, options.label);
        } else {
            auto made = make_task(std::forward<F>(function));
            made.second = {};
            spawn_task(std::move(made.first), options);
        }
    }

    /// Makes work that is under way, such as a coroutine, a member. If this throws, the future stays as it was.
    template <class T>
    void add(future<T>&& member) {
        add_state(*detail::future_access::share_unread(member));
        member = {};
    }

    /// Blocks until every task has left. A worker of the pool meanwhile runs those that have not started, and a thread
    /// from outside runs none. Then it throws the first failure, or cancelled_error if a task was dropped; later
    /// failures go to `on_error`. Afterwards the group is as new. From inside one of the group's own tasks, at any
    /// depth, it throws std::system_error (`resource_deadlock_would_occur`).
    void wait();

    /// The same, but runs no task, and returns false, having changed nothing, if time runs out.
    [[nodiscard]] bool wait_for(duration timeout);

    /// Cancels the tasks, with a stop request, and those that are spawned until the next wait has ended. That wait does
    /// not throw on this account.
    void cancel() noexcept;

    /// Whether the group is cancelled, by cancel(), a failure or the stop token.
    [[nodiscard]] bool cancelled() const noexcept;

private:
    static detail::group_members* members_for(const executor& on, const group_options& options);
    static detail::group_members* members_for(const fork_join_pool& on, const group_options& options);

    void end() noexcept;
    void spawn_task(task work, const task_options& options);
    void spawn_call(detail::group_task& state, const task_options& options);
    void spawn_plain(detail::group_task& state, task_label label);
    void add_state(detail::future_state& state);

    detail::group_members* members_;  // it holds a reference
    int exceptions_at_start_ = std::uncaught_exceptions();
};

}  // namespace weir
