// The seam's primitives in a normal build.
#pragma once

#include <weir/detail/sys/vocabulary.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>
#include <stop_token>
#include <type_traits>

namespace weir::detail::sys {

/// Shared data that a protocol depends on. The simulator may switch threads before each operation.
template <class T>
using atomic = std::atomic<T>;

/// One side of a "write mine, then read yours" pair. The simulator fails a run that is not seq_cst on one of these.
template <class T>
using paired = std::atomic<T>;

/// A `paired` word with two fields, the bits in `LowField` and the rest, that one compare-and-swap checks together.
/// Without safeguard::shared_control_word the simulator treats the fields as two variables.
template <class T, T LowField>
using packed = std::atomic<T>;

/// A statistic, hint or reference count, whose order among other operations decides nothing. The simulator never
/// switches threads at one, which keeps its search small.
template <class T>
using tally = std::atomic<T>;

using word = atomic<std::uint32_t>;

/// Sleeps while `value` holds `expected`, until a wake or the deadline. May return for no reason.
/// Returns false only if the deadline has passed.
bool wait(const word& value, std::uint32_t expected, time_point deadline = never) noexcept;

/// These use the address alone, so the word may already have been destroyed.
void wake_one(const word* value) noexcept;
void wake_all(const word* value) noexcept;

/// Four bytes; spins, then sleeps. It may be destroyed as soon as another thread can lock it.
class mutex {
public:
    void lock() noexcept {
        if (!try_lock()) lock_contended();
    }

    bool try_lock() noexcept {
        std::uint32_t expected = unlocked;
        // Acquire pairs with the release in unlock().
        return state_.compare_exchange_strong(expected, locked, std::memory_order_acquire, std::memory_order_relaxed);
    }

    void unlock() noexcept {
        if (state_.exchange(unlocked, std::memory_order_release) == awaited) wake_one(&state_);
    }

private:
    static constexpr std::uint32_t unlocked = 0, locked = 1, awaited = 2;

    void lock_contended() noexcept;

    word state_ = unlocked;
};

/// A mutex and a `paired` count below 2^62 in one word, so that one atomic operation both unlocks and publishes.
class counting_mutex {
public:
    void lock() noexcept {
        if ((word_.fetch_or(locked) & locked) != 0) lock_contended();
    }

    void unlock(std::uint64_t count) noexcept {
        if ((word_.exchange(count << flag_bits) & awaited) != 0) wake_waiter();
    }

    /// For one that is never locked, because another lock orders its writers.
    void publish(std::uint64_t count) noexcept { word_.store(count << flag_bits); }

    [[nodiscard]] std::uint64_t count() const noexcept { return word_.load() >> flag_bits; }

private:
    static constexpr std::uint64_t locked = 1, awaited = 2, flag_bits = 2;

    void lock_contended() noexcept;
    void wake_waiter() noexcept;

    atomic<std::uint64_t> word_ = 0;
    word wakes_ = 0;
};

/// Holds a mutex for a scope.
class [[nodiscard]] lock {
public:
    explicit lock(mutex& held) noexcept : held_(held) { held_.lock(); }
    lock(const lock&) = delete;
    lock& operator=(const lock&) = delete;
    ~lock() { held_.unlock(); }

private:
    mutex& held_;
};

time_point now() noexcept;

bool spin(bool (*done)(const void*), const void* argument, spin_plan plan, spin_history& history);

/// Polls `done` without sleeping or yielding; false if the plan ran out or recent spins here were fruitless.
/// The caller must be correct if this always returns false.
template <class Predicate>
bool spin_until(const Predicate& done, spin_plan plan, spin_history& history) {
    return spin([](const void* erased) -> bool { return (*static_cast<const Predicate*>(erased))(); }, &done, plan,
                history);
}

#ifdef __MINGW32__
/// Room in every thread's native storage, which starts as zeros. See src/sys/process/mingw_storage.cpp.
std::size_t claim_thread_storage(std::size_t size) noexcept;
void* thread_storage(std::size_t claim) noexcept;
#endif

/// The calling thread's own T. Call it for a given T from one source file only, so that a shared library and its
/// users see the same object.
template <class T>
T& per_thread() noexcept {
    static_assert(std::is_trivially_destructible_v<T>, "it must stay usable while the thread's other locals die");
#ifdef __MINGW32__
    struct slot {
        T value{};
        bool made = true;
    };
    static_assert(alignof(slot) <= alignof(void*));
    static const std::size_t claim = claim_thread_storage(sizeof(slot));
    auto* own = static_cast<slot*>(thread_storage(claim));
    return (own->made ? own : ::new (own) slot)->value;
#else
    static constinit thread_local T value{};
    return value;
#endif
}

/// The process's one T, under the same rule. The simulator makes a fresh one for each run.
template <class T>
T& per_process() noexcept {
    static_assert(std::is_trivially_destructible_v<T>, "it must stay usable while static objects die");
    static constinit T value{};
    return value;
}

/// Memory aligned as by `operator new`. Small blocks are recycled, which is much cheaper than the heap.
[[nodiscard]] void* allocate_block(std::size_t size);
void free_block(void* block, std::size_t size) noexcept;

/// Runs the stop callbacks. Every stop request and callback in weir goes through these two, since the standard's
/// tell threads apart in a way that the simulator's threads defeat.
inline void request_stop(std::stop_source& source) noexcept {
    source.request_stop();
}
template <class Callback>
using stop_callback = std::stop_callback<Callback>;

/// Names the protocol step that the calling thread is about to take, for traces and the lab.
inline void step(const char* /*name*/) noexcept {}

constexpr bool enabled(safeguard /*which*/) noexcept {
    return true;
}

}  // namespace weir::detail::sys
