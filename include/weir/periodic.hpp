/// \file
/// A task that a scheduler runs again and again.
#pragma once

#include <weir/duration.hpp>
#include <weir/task_options.hpp>
#include <weir/task_status.hpp>

#include <cstdint>
#include <memory>

namespace weir {

class scheduler;

namespace detail {
class periodic_state;
}

/// What a fixed-rate task does once it is behind, because a run was slow, the executor busy or the process paused.
enum class missed_runs {
    skip,      ///< leaves out the runs whose time has passed, and keeps the phase
    catch_up,  ///< makes up for every one of them, back to back, as Java does
    delay      ///< runs as soon as it can, and counts the period from then
};

/// The last argument of `schedule_at_fixed_rate` and `schedule_with_fixed_delay`.
struct periodic_options {
    std::int64_t priority = 0;                  ///< of each run, on a priority queue
    task_label label = {};                      ///< shown in errors and dumps
    missed_runs on_missed = missed_runs::skip;  ///< a task with a fixed delay is never behind, and ignores this
    bool stop_on_error = false;                 ///< whether a run that throws is the last; it is reported either way
};

/// Owns a periodic task: the task ends when this does. Runs never overlap, and each sees what the one before did.
///
///     weir::periodic beat = timers.schedule_at_fixed_rate(0s, 1s, send_heartbeat);
///
/// The const functions are safe to call from any thread, and after the scheduler is gone. All but valid() throw
/// std::logic_error if there is no task.
class [[nodiscard]] periodic {
public:
    /// Owns no task.
    periodic() noexcept = default;
    /// Leaves the other with no task.
    periodic(periodic&& other) noexcept = default;
    /// First ends this task as the destructor does.
    periodic& operator=(periodic&& other) noexcept;
    /// Does cancel() and wait(), so the task may refer to whatever outlives this. From the task's own run it only
    /// cancels.
    ~periodic();

    /// Whether it owns a task.
    [[nodiscard]] bool valid() const noexcept { return state_ != nullptr; }

    /// No run starts once this has returned. A run in progress is treated as `mode` says, and is not waited for.
    /// Returns false if the task had already been cancelled, or had stopped.
    bool cancel(cancel_mode mode = cancel_mode::request_stop) const;  // NOLINT(modernize-use-nodiscard)

    /// Blocks until done(). From the task's own run it throws std::system_error (resource_deadlock_would_occur).
    void wait() const;
    /// The same, but returns false after `timeout`.
    bool wait_for(duration timeout) const;  // NOLINT(modernize-use-nodiscard): a bounded pause is fine

    /// Whether the task has ended, by cancel(), shutdown or `stop_on_error`: no run is left, and its captures are gone.
    [[nodiscard]] bool done() const;

    /// How many runs have returned or thrown. The next run's time is set before this goes up.
    [[nodiscard]] std::uint64_t runs() const;
    /// How many runs were left out: by `on_missed`, or because the executor refused or dropped them.
    [[nodiscard]] std::uint64_t missed() const;

    /// Lets the task go on until its scheduler is shut down, and leaves this with no task.
    void detach();

private:
    friend scheduler;
    explicit periodic(std::shared_ptr<detail::periodic_state> state) noexcept;

    [[nodiscard]] std::shared_ptr<detail::periodic_state> hold() const;

    std::shared_ptr<detail::periodic_state> state_;
};

}  // namespace weir
