/// \file
/// Taking one run a step at a time.
#pragma once

#include <weir/sim/explore.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

namespace weir::sim {

/// Whether a thread can take a step with no timeout or fault.
enum class thread_status : std::uint8_t { runnable, blocked, finished };

/// One thread, between two steps.
struct thread_view {
    std::string name = {};  ///< "main", the name given to a sim::thread, or the one that a pool gave its worker
    thread_status status = thread_status::runnable;  ///< whether it can go on
    std::string step_name = {};                      ///< the named step that it is about to begin, or is in
    std::string waits_for = {};       ///< if blocked, in plain words: "a lock that S1 holds", "W1 to end", "a wake-up"
    std::source_location where = {};  ///< where it stands
    std::optional<std::chrono::nanoseconds> timeout_in = {};  ///< set during a timed wait
};

/// One worker of a pool, between two steps.
struct worker_view {
    std::string name = {};                   ///< such as "orders-3"
    std::optional<std::size_t> thread = {};  ///< its index in stepper::threads(), once that thread has begun
    bool busy = false;                       ///< whether it is in a task
    std::string label = {};                  ///< of the task that it is running
};

/// One pool, between two steps.
struct pool_view {
    std::string name = {};                  ///< as in its options
    std::uint32_t control_word = 0;         ///< the run state in the top 3 bits, the worker count in the other 29
    std::vector<std::string> queued = {};   ///< the label of each queued task, next first; empty text if it has none
    std::vector<worker_view> workers = {};  ///< oldest first
};

/// How far stepper::take() lets a thread go.
enum class stride : std::uint8_t {
    operation,   ///< one atomic operation, lock, wait or wake
    named_step,  ///< until it is about to begin its next named step, blocks, spins or ends
};

/// One run of a body, with the caller as the scheduler.
///
///     weir::sim::stepper run(body, {.safeguards = {.last_look = false}});
///     while (!run.finished()) run.take(run.enabled().front(), weir::sim::stride::named_step);
///     if (run.failure()) std::cout << run.failure()->trace;
///
/// Use each stepper on one thread. Any number may exist at once. Nothing runs between calls, so the caller may then
/// read whatever the body has written to captured variables. Replaying costs well under a microsecond a step, so a
/// server can keep only the schedule and make a new stepper for each request.
class stepper {
public:
    /// A run whose first step is not yet taken. Of `how`, the strategy and its settings are not used.
    explicit stepper(std::function<void()> body, const options& how = {});

    /// The run that `schedule` describes, with all of its steps taken, under the options that it carries.
    /// Throws std::invalid_argument, naming the cause, if it is damaged or from another program or build.
    stepper(std::function<void()> body, std::string_view schedule);

    /// The other may then only be assigned to or destroyed.
    stepper(stepper&&) noexcept;
    /// Drops this run, as the destructor does.
    stepper& operator=(stepper&&) noexcept;

    /// Drops an unfinished run like a failed one: nothing is unwound, and its memory is reclaimed.
    ~stepper();

    /// Every step that can be taken now, by thread. Empty once the run has finished. With timeouts::any_step, each
    /// thread in a timed wait has a step of kind `timeout`.
    [[nodiscard]] std::vector<step> enabled() const;

    /// Takes the enabled step that has the `thread` and `variant` of `which`; the other members are not read.
    /// Throws std::invalid_argument, and changes nothing, if there is none.
    void take(const step& which, stride how_far = stride::operation);

    /// Runs the body again from its start, through the first `count` steps of history(), or all if there are fewer.
    /// Throws std::invalid_argument if the body then behaves differently.
    void rewind(std::size_t count);

    /// The steps taken so far, one for each operation. Giving them to take() in order repeats the run.
    [[nodiscard]] std::vector<step> history() const;

    /// The steps taken so far, for the second constructor or replay().
    [[nodiscard]] std::string schedule() const;

    /// The options in force, which may have come from a schedule.
    [[nodiscard]] const options& settings() const noexcept;

    /// Every thread started so far, indexed by step::thread.
    [[nodiscard]] std::vector<thread_view> threads() const;

    /// The run's live pools, oldest first. They can still be read after a failure, unless a thread crashed or stuck.
    [[nodiscard]] std::vector<pool_view> pools() const;

    /// The virtual time since the run began.
    [[nodiscard]] std::chrono::nanoseconds elapsed() const noexcept;

    /// True once every thread has ended or the run has failed.
    [[nodiscard]] bool finished() const noexcept;

    /// Set once the run has failed. Its schedule is the one that was taken, not a simplified one.
    [[nodiscard]] std::optional<sim::failure> failure() const;

private:
    struct state;
    std::unique_ptr<state> state_;
};

}  // namespace weir::sim
