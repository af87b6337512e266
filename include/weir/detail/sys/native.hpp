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

/// For one that no other thread can get at, and so has no other side.
template <class T>
void store_unshared(paired<T>& variable, T value) noexcept {
    variable.store(value, std::memory_order_relaxed);
}

/// A `paired` word with two fields, the bits in `LowField` and the rest, that one compare-and-swap checks together.
/// Without safeguard::shared_control_word the simulator treats the fields as two variables.
template <class T, T LowField>
using packed = std::atomic<T>;

/// A statistic, hint or reference count, whose order among other operations decides nothing. The simulator never
/// switches threads at one, which keeps its search small.
template <class T>
using stat_counter = std::atomic<T>;

using word = atomic<std::uint32_t>;

/// Sleeps while `value` holds `expected`, until a wake or the deadline. May return for no reason.
/// Returns false only if the deadline has passed.
bool wait(const word& value, std::uint32_t expected, time_point deadline = never) noexcept;

/// These use the address alone, so the word may already have been destroyed.
void wake_one(const word* value) noexcept;
void wake_all(const word* value) noexcept;

/// Four bytes; spins, then sleeps. It may be destroyed as soon as another thread can lock it.
///
/// Unlocking is a plain store, which the holder's later loads may overtake. So in a "write mine, then read yours" pair
/// the write is lock(), and the read is is_free() or lock().
class mutex {
public:
    void lock() noexcept {
        if (!try_lock()) [[unlikely]]
            lock_contended();
    }

    bool try_lock() noexcept {
        std::uint32_t expected = unlocked;
        return state_.compare_exchange_strong(expected, locked);
    }

    void unlock() noexcept {
        // Relaxed: this may miss a thread just as it falls asleep in any case, and lock_contended() allows for that.
        const bool is_awaited = state_.load(std::memory_order_relaxed) == awaited;
        state_.store(unlocked, std::memory_order_release);  // pairs with each read of the word
        if (is_awaited) [[unlikely]]
            wake_one(&state_);
    }

    /// If true, whoever held it before has made its last use of it.
    [[nodiscard]] bool is_free() const noexcept { return state_.load() == unlocked; }

private:
    static constexpr std::uint32_t unlocked = 0, locked = 1, awaited = 2;

    void lock_contended() noexcept;

    word state_ = unlocked;
};

/// A mutex and a count below 2^63 in one word, at the price of one atomic operation for each change of the count.
///
/// Unlocking is a plain store, which the holder's later loads may overtake. So in a "write mine, then read yours" pair
/// the write is lock(), and the read is settled_count(), which waits for a holder's change.
class counting_mutex {
public:
    counting_mutex() = default;
    /// A thread that finds it in constant use leaves it to the holder for this long.
    explicit counting_mutex(std::chrono::microseconds stand_back) noexcept : stand_back_(stand_back) {}

    void lock() noexcept {
        if (!try_lock()) [[unlikely]]
            lock_contended();
    }

    void unlock(std::uint64_t count) noexcept {
        word_.store(count << 1U, std::memory_order_release);  // pairs with every read of the word
        // Relaxed: this may miss a sleeper in any case, and lock_contended() allows for that.
        if (awaited_.load(std::memory_order_relaxed) != 0) [[unlikely]]
            wake_waiter();
    }

    /// For one that is never locked, because another lock orders its writers.
    void publish(std::uint64_t count) noexcept { word_.store(count << 1U); }

    /// Never waits, and so is no part of a pair.
    [[nodiscard]] std::uint64_t count() const noexcept { return count_in(word_.load()); }

    /// count(), for a reader that has caught up to `known`. Less than `batch` behind a busy writer, it lingers for
    /// about that many changes.
    [[nodiscard]] std::uint64_t count_beyond(std::uint64_t known, std::uint32_t batch) const noexcept;

    /// Includes the change of whoever holds the lock now, which must not be the caller.
    [[nodiscard]] std::uint64_t settled_count() noexcept {
        const std::uint64_t seen = word_.load();
        return (seen & locked) == 0 ? count_in(seen) : count_after_holder(seen);
    }

private:
    static constexpr std::uint64_t locked = 1;

    static std::uint64_t count_in(std::uint64_t bits) noexcept { return bits >> 1U; }
    bool try_lock() noexcept { return (word_.fetch_or(locked) & locked) == 0; }
    void lock_contended() noexcept;
    void wake_waiter() noexcept;
    std::uint64_t count_after_holder(std::uint64_t seen) noexcept;

    atomic<std::uint64_t> word_ = 0;
    word awaited_ = 0;
    std::chrono::duration<std::int32_t, std::micro> stand_back_{};
};

/// An `atomic` of 32 bits and a count of references in one word, so that one atomic operation can change both.
class counted_word {
public:
    explicit counted_word(std::uint32_t references) noexcept : both_(references * one_reference) {}

    [[nodiscard]] std::uint32_t load() const noexcept { return static_cast<std::uint32_t>(both_.load()); }
    std::uint32_t fetch_or(std::uint32_t bits) noexcept { return static_cast<std::uint32_t>(both_.fetch_or(bits)); }

    bool compare_exchange_strong(std::uint32_t& expected, std::uint32_t desired) noexcept {
        // Relaxed: the swap checks the count.
        std::uint64_t seen = both_.load(std::memory_order_relaxed) / one_reference * one_reference + expected;
        while (!both_.compare_exchange_strong(seen, seen - expected + desired)) {
            if (static_cast<std::uint32_t>(seen) == expected) continue;
            expected = static_cast<std::uint32_t>(seen);
            return false;
        }
        return true;
    }

    // These two are for a word that no other thread knows of.
    void store_unshared(std::uint32_t value) noexcept {
        reset_unshared(value, static_cast<std::uint32_t>(both_.load(std::memory_order_relaxed) / one_reference));
    }
    void reset_unshared(std::uint32_t value, std::uint32_t references) noexcept {
        both_.store(references * one_reference + value, std::memory_order_relaxed);
    }

    /// Whether the value is `expected` and there are two references.
    [[nodiscard]] bool holds(std::uint32_t expected) const noexcept {
        return both_.load() == 2 * one_reference + expected;
    }

    /// If so, stores `desired`. It is a guess, where a load would fetch the cache line twice.
    bool try_store(std::uint32_t expected, std::uint32_t desired) noexcept {
        std::uint64_t both = 2 * one_reference + expected;
        return both_.compare_exchange_strong(both, 2 * one_reference + desired);
    }

    /// The same, and gives one up.
    bool try_store_and_release(std::uint32_t expected, std::uint32_t desired) noexcept {
        std::uint64_t both = 2 * one_reference + expected;
        return both_.compare_exchange_strong(both, one_reference + desired);
    }

    // Relaxed: the caller already holds a reference.
    void add_reference() noexcept { both_.fetch_add(one_reference, std::memory_order_relaxed); }

    /// Returns whether the caller's reference was the last.
    bool release() noexcept {
        // Each holder's release pairs with the last holder's acquire.
        return both_.load(std::memory_order_acquire) / one_reference == 1 ||
               both_.fetch_sub(one_reference, std::memory_order_acq_rel) / one_reference == 1;
    }

private:
    static constexpr std::uint64_t one_reference = std::uint64_t{1} << 32U;

    atomic<std::uint64_t> both_;
};

/// Holds a mutex for a scope.
template <class Mutex = mutex>
class [[nodiscard]] lock {
public:
    explicit lock(Mutex& held) noexcept : held_(held) { held_.lock(); }
    lock(const lock&) = delete;
    lock& operator=(const lock&) = delete;
    ~lock() { held_.unlock(); }

private:
    Mutex& held_;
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

/// Blocks come in sizes of 24, 40, 56 ... bytes, which are what malloc hands out, so they waste none of what it takes.
inline constexpr std::size_t block_size_step = 16;
inline constexpr std::size_t largest_block = 648;  // which most coroutine frames fit in
constexpr std::size_t block_class(std::size_t size) noexcept {
    return (size + block_size_step / 2 - 1) / block_size_step;
}
[[nodiscard]] void* take_block(std::size_t size_class);
void put_block(void* block, std::size_t size_class) noexcept;
[[nodiscard]] void* take_large_block(std::size_t size);
void put_large_block(void* block, std::size_t size) noexcept;

/// Memory aligned as by `operator new`. Small blocks are recycled, which is much cheaper than the heap, and so are
/// those that nearly fill a page_block.
[[nodiscard]] inline void* allocate_block(std::size_t size) {
    return size <= largest_block ? take_block(block_class(size)) : take_large_block(size);
}
inline void free_block(void* block, std::size_t size) noexcept {
    size <= largest_block ? put_block(block, block_class(size)) : put_large_block(block, size);
}

/// Starts to fetch the cache line `offset` bytes after `base`, which need not exist, for this thread to write.
inline void prefetch(const void* base, std::size_t offset = 0) noexcept {
    [[maybe_unused]] const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(base) + offset;
#if defined(__GNUC__) && defined(__x86_64__)
    __asm__ __volatile__("prefetchw {(%0)|[%0]}"
                         :
                         : "r"(address));  // without -mprfchw the builtin fetches only to read
#elif defined(__GNUC__)
    __builtin_prefetch(reinterpret_cast<const void*>(address), 1);
#endif
}

/// Runs the stop callbacks. Every stop request and callback in weir goes through these two, since the standard's
/// tell threads apart in a way that the simulator's threads defeat.
inline void request_stop(std::stop_source& source) noexcept {
    source.request_stop();
}
template <class Callback>
using stop_callback = std::stop_callback<Callback>;

/// Names the protocol step that the calling thread is about to take, for traces and the lab.
/// These two are inlined at once, or g++ would lay out the code around them as it does around a call.
[[gnu::always_inline]] inline void step(const char* /*name*/) noexcept {}

[[gnu::always_inline]] constexpr bool enabled(safeguard /*which*/) noexcept {
    return true;
}

}  // namespace weir::detail::sys
