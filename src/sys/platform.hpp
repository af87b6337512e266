// The operating system's services. A normal build and the simulator each define all of these.
#pragma once

#include <weir/detail/sys.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir::detail::sys {

/// Calls `entry(argument)` on a new thread. It has at least `stack_size` bytes for its calls, and 0 is the system's
/// default. Throws std::system_error.
std::unique_ptr<joinable> start_thread(void (*entry)(void*), void* argument, std::size_t stack_size);

/// The system's policy for a thread, such as real-time or batch, and its priority within that.
struct scheduling {
    int policy = 0;
    int priority = 0;
    bool operator==(const scheduling&) const = default;
};

/// What a new thread inherits from the one that starts it. A field that the system lacks is empty or 0.
struct thread_traits {
    std::string name;
    std::vector<int> affinity;
    int nice = 0;
    std::vector<int> blocked_signals;
    sys::scheduling scheduling;
};

thread_traits current_thread_traits();

/// Each acts on the calling thread. Those that can fail throw std::system_error.
void set_thread_name(const std::string& name) noexcept;
void set_affinity(const std::vector<int>& cpus);
void set_nice(int nice);
void set_scheduling(scheduling wanted);
void set_blocked_signals(const std::vector<int>& signals) noexcept;

/// The bounds of what the functions above accept. A `smallest_stack` or `highest_signal` of 0 means none at all.
struct thread_limits {
    std::size_t longest_name;
    std::size_t smallest_stack;
    int cpus;
    int highest_signal;
};

thread_limits limits() noexcept;

/// Keeps the process's *standby thread* in existence. That thread sleeps, takes no signals and runs none of the user's
/// code, which makes it good for three things:
///
/// - It keeps its priority. A thread inherits its starter's, and needs a privilege to raise it, so a starter with a
///   low priority has the standby start the thread.
/// - Its traits change only when those of all threads do, as by `taskset -a`. That tells such a change, which a new
///   worker must follow, from one that a submitter made to itself.
/// - No task can hold it up, so it ends each untimed_spell.
///
/// The destructor of the last lease joins the thread.
class standby_lease {
public:
    standby_lease() = default;
    standby_lease(const standby_lease&) = delete;
    standby_lease& operator=(const standby_lease&) = delete;
    virtual ~standby_lease() = default;

    /// If the caller's priority is below both `wanted` and the standby's, has the standby call start_thread().
    /// Otherwise returns null.
    virtual std::unique_ptr<joinable> start_above_caller(void (*entry)(void*), void* argument,
                                                         const thread_traits& wanted) = 0;
};

/// If there is no standby thread, starts one on `cpus`, at the caller's priority. Returns null on a system that needs
/// none, because current_thread_traits() is always empty.
std::unique_ptr<standby_lease> lease_standby(const std::vector<int>& cpus);

/// How often a trait was seen to change for the whole process, and what it last became.
template <class T>
struct process_setting {
    std::uint64_t changes = 0;
    T value = {};
};

struct process_settings {
    process_setting<std::vector<int>> affinity;
    process_setting<int> nice;
    process_setting<sys::scheduling> scheduling;
};

/// Returns what standby threads have seen so far. If there is one, and the caller's priority is higher, one with that
/// priority takes its place.
process_settings refresh_standby();

/// The number that the system's own tools show for the calling thread.
std::int64_t thread_id() noexcept;

/// What the system says of one of this process's threads.
struct thread_usage {
    bool runnable;  ///< on a CPU, or waiting for one
    std::chrono::nanoseconds cpu_time;
};

/// For a thread_id(). Nothing if the thread has ended, or the system cannot tell. It takes about 10 microseconds.
std::optional<thread_usage> usage_of(std::int64_t thread) noexcept;

/// How many CPUs the process may keep busy; at least 1.
std::size_t cpu_count();

/// now(), for a thread that asks many times in a microsecond. It is usually right to some tens of nanoseconds, always
/// to 17 µs, and never goes back on one thread.
time_point quick_now() noexcept;

/// Tells an object with threads whether those threads exist in this process.
class process_identity {
public:
    process_identity();

    /// True in the child of a fork() made after this object was.
    [[nodiscard]] bool forked() const noexcept { return forks_->load(std::memory_order_relaxed) != forks_at_birth_; }

private:
    const stat_counter<std::uint32_t>* forks_;  // changes only while the child has one thread, so it needs no ordering
    std::uint32_t forks_at_birth_;
};

/// Has the child of every later fork() call `reset` before fork() returns there.
void on_fork_in_child(void (*reset)());

/// Has `call` called when the process exits, or when the library that holds weir is unloaded, after the destructors of
/// static objects. There is room for one. Returns false on a system that cannot.
bool on_exit_or_unload(void (*call)()) noexcept;

/// True once the system has killed the process's other threads, as Windows does before it unloads libraries at exit.
bool other_threads_killed() noexcept;

/// Tells the system that the contents of this memory, which is about to be freed, need not stay resident.
void discard_pages(void* memory, std::size_t size) noexcept;

/// Writes one whole line to the standard error stream.
void log_line(std::string_view line) noexcept;

}  // namespace weir::detail::sys
