// What the simulated primitives ask of the run in progress. Outside a run, and while the simulator itself reads a
// pool, these neither switch nor record.
#pragma once

#include <weir/detail/sys/vocabulary.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <source_location>
#include <string>

namespace weir::detail::engine {

using site = std::source_location;

enum class op : std::uint8_t {
    begin,
    named_step,
    load,
    store,
    update,
    compare_exchange,
    lock,
    try_lock,
    unlock,
    wait,
    resume,
    wake_one,
    wake_all,
    start_thread,
    join,
    yield,
    choose,
    settle,
    spin,
    request_stop,
    watch_stop,
};

/// weir's own operations share a step with the name that was given just before them; a user's never do.
enum class author : std::uint8_t { weir, user };

/// Lets other threads run, and returns when it is the caller's turn to do `what` to `object`.
void reach(op what, const void* object, author by, site where) noexcept;

/// Stands for a value that would mean nothing in a trace, such as an address.
inline constexpr std::uint64_t unprintable = std::uint64_t{1} << 63U;

/// Notes the value that the operation just reached has read or left.
void observe(std::uint64_t value, bool changed) noexcept;

/// An operation at which threads are never switched. It fails the run if `object` has been freed.
void touch(const void* object, site where) noexcept;

void fail_weak_order(site where) noexcept;

/// 0, or one more than the index of the thread that holds the lock.
using lock_word = std::uint32_t;

void lock(lock_word& holder, author by, site where) noexcept;
bool try_lock(lock_word& holder, author by, site where) noexcept;

/// Never switches: until its next operation, the caller does nothing that another thread may see.
void unlock(lock_word& holder, site where) noexcept;

/// A value whose change should lead to a wake, which tells a lost wake-up from a deadlock.
struct watched {
    const void* value = nullptr;
    const void* expected = nullptr;
    std::size_t size = 0;
};

/// Sleeps until a wake on `object`; false if the deadline came first. With no object, only the deadline ends it.
bool sleep(const void* object, sys::time_point deadline, site where, watched condition = {}) noexcept;

/// `what` is op::wake_one or op::wake_all. Returns whether any thread woke.
bool wake(op what, const void* object, author by, site where) noexcept;

/// Wakes every sleeper on `object` within the current step.
void wake_at_once(const void* object) noexcept;

/// A plain store, which its thread's later loads may overtake.
struct buffered_store {
    std::size_t thread = 0;
    std::uint64_t fences = 0;  ///< the thread's count of them at the time; 0: no store
};

/// For a store that the caller has just made.
buffered_store buffer_store() noexcept;

/// Whether the caller misses it. Only in a run with spurious wake-ups, while its thread has done nothing but read.
bool is_hidden(buffered_store store) noexcept;

/// Whether a spin looks at all.
bool spin_looks(site where) noexcept;

void name_step(const char* name, author by, site where) noexcept;

/// Returns the new thread's index. Throws std::system_error.
std::size_t start_thread(void (*entry)(void*), void* argument, std::string name, author by, site where);
void join(std::size_t thread, author by, site where);
std::size_t current_thread() noexcept;

sys::time_point now() noexcept;

/// Saturates at both ends.
sys::time_point deadline_after(std::chrono::duration<long double, std::nano> time) noexcept;

/// Describes a variable of which each thread, or each run, has its own. Its address is its identity.
struct variable {
    void* (*make)();
    void (*destroy)(void*);
    bool per_thread;
};

void* instance_of(const variable& which) noexcept;

}  // namespace weir::detail::engine
