/// \file
/// Running a body under many schedules, and replaying one.
#pragma once

#ifndef WEIR_SIMULATED
#error "<weir/sim.hpp> needs the CMake target weir::sim, which defines WEIR_SIMULATED, in place of weir::weir"
#endif

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

/// The simulator.
namespace weir::sim {

/// How each step of a run is chosen.
enum class strategy : std::uint8_t {
    random,      ///< any runnable thread at every step
    pct,         ///< threads run by random priority, which changes at `preemptions` random steps
    exhaustive,  ///< every schedule with at most `preemptions` preemptions
};

/// When a timed wait may run out.
enum class timeouts : std::uint8_t {
    any_step,      ///< a timed wait may run out at any moment, as on a very slow machine
    when_blocked,  ///< time passes only when no thread can run, and then to the earliest deadline
};

/// The pool's checks that can be left out, to see the bug that each one prevents.
struct safeguards {
    bool second_look = true;          ///< a submitter looks at the pool again after it has queued its task
    bool last_look = true;            ///< a leaving worker looks at the queue after it has lowered the count
    bool shared_control_word = true;  ///< one compare-and-swap checks both the run state and the worker count
};

/// The settings of explore(). Use designated initializers: this struct may gain members.
struct options {
    sim::strategy strategy = sim::strategy::random;  ///< how each step is chosen
    /// Switches away from a thread that could go on. An early timeout, a spurious wake-up and a failed thread start
    /// each count as one too.
    unsigned preemptions = 2;
    /// The most schedules to run. Unset: 10,000, or 1,000,000 for an exhaustive search.
    std::optional<std::uint64_t> schedules = {};
    std::uint64_t seed = 1;                            ///< decides the schedules of `random` and `pct`
    sim::timeouts timeouts = sim::timeouts::any_step;  ///< when a timed wait may run out
    bool spurious_wakeups = false;                     ///< a wait may return for no reason; weir's spins and stores lag
    bool failing_thread_starts = false;                ///< a pool or scheduler may be unable to start a thread
    sim::safeguards safeguards = {};                   ///< which of the pool's checks are on
    bool keep_going = false;         ///< count every failing schedule, where the default stops at the first
    std::size_t max_steps = 20'000;  ///< a longer run fails as `never_ends`; at most 10,000,000
    /// A thread that takes no step for this much real time fails as `stuck`.
    std::chrono::milliseconds patience = std::chrono::seconds(2);
};

/// Why a step happens.
enum class step_kind : std::uint8_t {
    proceed,          ///< the thread does what comes next in its code
    timeout,          ///< its timed wait runs out, and the clock moves to the deadline
    spurious_wakeup,  ///< its wait returns, or its spin gives up, for no reason
    failed_start,     ///< the thread that it is starting cannot be made
};

/// One operation by one thread, and the thread's code from there up to its next operation.
struct step {
    std::size_t thread = 0;               ///< threads are numbered as they start; the body is 0
    std::size_t variant = 0;              ///< tells apart the steps that one thread could take at the same moment
    step_kind kind = step_kind::proceed;  ///< why it happens
    std::string thread_name = {};         ///< as in a trace
    std::string name = {};                ///< the named protocol step that this belongs to; empty before the first
    bool begins_name = false;             ///< whether this is the first operation of that named step
    std::string operation = {};           ///< such as "lock" or, once taken, "load -> 3"
    std::source_location where = {};      ///< where the name was given if `begins_name`, else where the operation is
};

/// How a run failed.
enum class failure_kind : std::uint8_t {
    check_failed,      ///< sim::check() was given false
    exception,         ///< an exception left the body or a thread
    deadlock,          ///< every thread waits, with no deadline
    lost_wakeup,       ///< a thread sleeps although what it waits for has happened
    stranded_task,     ///< a task is left in a queue that nobody will read
    leaked_thread,     ///< a thread was never joined, or cannot end once the body has returned
    misuse,            ///< such as an operation on freed memory, or unlocking another thread's mutex
    crashed,           ///< std::terminate, abort, a bad address or a stack overflow
    never_ends,        ///< the run passed `max_steps`
    stuck,             ///< a thread blocks or loops where the simulator cannot see, such as on a std::mutex
    nondeterministic,  ///< the body did different things under the same schedule
    bad_schedule,      ///< replay() was given a damaged schedule, or one from another program or build
};

/// The kind in plain words, such as "stranded task".
std::string_view to_string(failure_kind kind) noexcept;

/// One failed run.
struct failure {
    failure_kind kind = failure_kind::check_failed;  ///< how it failed
    std::string message = {};                        ///< the cause, in one line
    std::string trace = {};        ///< the message, the last steps with thread, file and line, and who waits for what
    std::string schedule = {};     ///< for replay() and stepper, in this build; safe in a URL
    std::vector<step> steps = {};  ///< the whole run
};

/// What explore() or replay() found.
struct report {
    std::uint64_t schedules = 0;               ///< how many were run
    std::uint64_t failures = 0;                ///< how many of them failed; at most 1 unless `keep_going`
    std::uint64_t stranded = 0;                ///< how many of the failures were stranded tasks
    bool complete = false;                     ///< an exhaustive search ran every schedule within its bound
    std::optional<sim::failure> failure = {};  ///< the first one, with its schedule made as simple as possible
};

/// Prints the counts, whether the search was complete, and any trace.
std::ostream& operator<<(std::ostream& out, const report& result);

/// Runs `body` under many schedules, on the calling thread, in virtual time.
///
///     weir::sim::report r = weir::sim::explore([] {
///         weir::sim::atomic<int> count = 0;
///         weir::sim::thread other([&] { count.store(count.load() + 1); });
///         count.store(count.load() + 1);
///         other.join();
///         weir::sim::check(count.load() == 2);
///     }, {.strategy = weir::sim::strategy::exhaustive});
///     if (r.failure) std::cout << r.failure->trace;
///
/// The body must make everything that its threads share, and do the same whenever it is given the same schedule. It
/// runs a few more times than `schedules` says, to check that and to simplify a failure. A failed run is dropped
/// without unwinding: no destructor runs, and the memory that only it could reach is reclaimed.
/// Throws std::invalid_argument for a bad option, and std::logic_error if called from a body.
[[nodiscard]] report explore(const std::function<void()>& body, const options& how = {});

/// Runs `body` once under `schedule`, which carries the options that it needs. If the schedule stops before the run
/// does, the threads finish in turn. A schedule that does not fit gives a `bad_schedule` failure that says why.
[[nodiscard]] report replay(const std::function<void()>& body, std::string_view schedule);

/// Ends the run as failed unless `condition` holds. Outside a run it throws std::logic_error instead.
void check(bool condition, std::string_view message = {}, std::source_location where = std::source_location::current());

/// Returns a number below `count` (1 to 1,000), chosen like a thread: an exhaustive search tries each.
std::size_t choose(std::size_t count, std::source_location where = std::source_location::current());

/// Names what the calling thread does next, for traces and the stepper. `name` must outlive the run.
void name_step(const char* name, std::source_location where = std::source_location::current());

}  // namespace weir::sim
