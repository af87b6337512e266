// The seam's primitives in the simulator's build. native.hpp gives the contract of each.
#pragma once

#include <weir/detail/sys/engine.hpp>
#include <weir/detail/sys/simulated_atomic.hpp>
#include <weir/detail/sys/vocabulary.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>

namespace weir::detail::sys {

using engine::site;

bool enabled(safeguard which) noexcept;

template <class T>
using atomic = engine::basic_atomic<T, engine::role::protocol>;

template <class T>
using paired = engine::basic_atomic<T, engine::role::paired>;

template <class T>
void store_unshared(paired<T>& variable, T value, site where = site::current()) noexcept {
    variable.store(value, std::memory_order_seq_cst, where);
}

template <class T>
using stat_counter = engine::basic_atomic<T, engine::role::stat_counter>;

template <class T, T LowField>
class packed : public paired<T> {
public:
    using paired<T>::paired;

    bool compare_exchange_strong(T& expected, T desired, std::memory_order how = std::memory_order_seq_cst,
                                 site where = site::current()) noexcept {
        const T checked = checked_bits(static_cast<T>(expected ^ desired));
        const auto matches = [&](T value) { return ((value ^ expected) & checked) == 0; };
        const T old = this->modify(engine::op::compare_exchange, how, where, [&](T value) {
            return matches(value) ? static_cast<T>((value & ~checked) | (desired & checked)) : value;
        });
        if (matches(old)) return true;
        expected = old;
        return false;
    }

    bool compare_exchange_weak(T& expected, T desired, std::memory_order how = std::memory_order_seq_cst,
                               site where = site::current()) noexcept {
        return compare_exchange_strong(expected, desired, how, where);
    }

private:
    // As two variables, a compare-and-swap sees only the one that it changes.
    static T checked_bits(T changing) noexcept {
        constexpr T high_field = static_cast<T>(~LowField);
        if (enabled(safeguard::shared_control_word)) return LowField | high_field;
        return static_cast<T>(((changing & LowField) != 0 ? LowField : 0) |
                              ((changing & high_field) != 0 ? high_field : 0));
    }
};

using word = atomic<std::uint32_t>;

inline bool wait(const word& value, std::uint32_t expected, time_point deadline = never,
                 site where = site::current()) noexcept {
    engine::reach(engine::op::wait, &value, engine::author::weir, where);
    return peek(value) != expected ||
           engine::sleep(&value, deadline, where, {&peek(value), &expected, sizeof expected});
}

inline void wake_one(const word* value, site where = site::current()) noexcept {
    engine::wake(engine::op::wake_one, value, engine::author::weir, where);
}

inline void wake_all(const word* value, site where = site::current()) noexcept {
    engine::wake(engine::op::wake_all, value, engine::author::weir, where);
}

class mutex {
public:
    void lock(site where = site::current()) noexcept { engine::lock(holder_, engine::author::weir, where); }
    bool try_lock(site where = site::current()) noexcept {
        return engine::try_lock(holder_, engine::author::weir, where);
    }
    void unlock(site where = site::current()) noexcept { engine::unlock(holder_, where); }
    [[nodiscard]] bool is_free(site where = site::current()) noexcept {
        const bool free = try_lock(where);
        if (free) unlock(where);
        return free;
    }

private:
    engine::lock_word holder_ = 0;
};

/// A real unlock may still be in its thread's store buffer while that thread goes on reading. So here too, only
/// settled_count() is sure to see it in that time.
class counting_mutex {
public:
    counting_mutex() = default;
    explicit counting_mutex(std::chrono::microseconds /*stand_back*/) noexcept {}

    void lock(site where = site::current()) noexcept {
        engine::lock(holder_, engine::author::weir, where);
        earlier_ = peek(count_);
    }
    void unlock(std::uint64_t count, site where = site::current()) noexcept {
        if (count != earlier_) count_.store(count, std::memory_order_seq_cst, where);
        store_ = engine::buffer_store();
        engine::unlock(holder_, where);
    }
    void publish(std::uint64_t count, site where = site::current()) noexcept {
        count_.store(count, std::memory_order_seq_cst, where);
        earlier_ = count;
    }
    [[nodiscard]] std::uint64_t count(site where = site::current()) const noexcept {
        const std::uint64_t latest = count_.load(std::memory_order_seq_cst, where);
        return engine::is_hidden(store_) ? earlier_ : latest;
    }
    [[nodiscard]] std::uint64_t count_beyond(std::uint64_t /*known*/, std::uint32_t /*batch*/,
                                             site where = site::current()) const noexcept {
        return count(where);
    }
    [[nodiscard]] std::uint64_t settled_count(site where = site::current()) noexcept {
        count_.load(std::memory_order_seq_cst, where);
        if (holder_ != 0) {
            lock(where);
            engine::unlock(holder_, where);
        }
        return earlier_ = peek(count_);
    }

private:
    engine::lock_word holder_ = 0;
    paired<std::uint64_t> count_ = 0;
    std::uint64_t earlier_ = 0;
    engine::buffered_store store_;
};

/// Threads switch at the value, and never at the count alone.
class counted_word : public word {
public:
    explicit counted_word(std::uint32_t references) noexcept : references_(references) {}

    void store_unshared(std::uint32_t value, site where = site::current()) noexcept {
        store(value, std::memory_order_seq_cst, where);
    }
    void reset_unshared(std::uint32_t value, std::uint32_t references, site where = site::current()) noexcept {
        store_unshared(value, where);
        references_.store(references, std::memory_order_seq_cst, where);
    }
    [[nodiscard]] bool holds(std::uint32_t expected, site where = site::current()) const noexcept {
        return load(std::memory_order_seq_cst, where) == expected && peek(references_) == 2;
    }
    bool try_store(std::uint32_t expected, std::uint32_t desired, site where = site::current()) noexcept {
        bool stored = false;
        modify(engine::op::compare_exchange, std::memory_order_seq_cst, where, [&](std::uint32_t value) {
            stored = value == expected && peek(references_) == 2;
            return stored ? desired : value;
        });
        return stored;
    }
    bool try_store_and_release(std::uint32_t expected, std::uint32_t desired, site where = site::current()) noexcept {
        const bool stored = try_store(expected, desired, where);
        if (stored) release(where);
        return stored;
    }
    void add_reference(site where = site::current()) noexcept {
        references_.fetch_add(1, std::memory_order_seq_cst, where);
    }
    bool release(site where = site::current()) noexcept {
        return references_.fetch_sub(1, std::memory_order_seq_cst, where) == 1;
    }

private:
    stat_counter<std::uint32_t> references_;
};

template <class Mutex = mutex>
class [[nodiscard]] lock {
public:
    explicit lock(Mutex& held, site where = site::current()) noexcept : held_(held), where_(where) {
        held_.lock(where);
    }
    lock(const lock&) = delete;
    lock& operator=(const lock&) = delete;
    ~lock() { held_.unlock(where_); }

private:
    Mutex& held_;
    site where_;
};

time_point now() noexcept;

/// One look stands for the whole spin: only the last look of a real one decides anything.
template <class Predicate>
bool spin_until(const Predicate& done, spin_plan /*plan*/, spin_history& /*history*/, site where = site::current()) {
    return engine::spin_looks(where) && done();
}

template <class T, bool PerThread>
inline constexpr engine::variable variable_of = {
    .make = []() -> void* { return new T{}; },
    .destroy = [](void* value) { delete static_cast<T*>(value); },
    .per_thread = PerThread,
};

template <class T>
T& per_thread() noexcept {
    return *static_cast<T*>(engine::instance_of(variable_of<T, true>));
}

template <class T>
T& per_process() noexcept {
    return *static_cast<T*>(engine::instance_of(variable_of<T, false>));
}

[[nodiscard]] inline void* allocate_block(std::size_t size) {
    return ::operator new(size);
}

inline void free_block(void* block, std::size_t /*size*/) noexcept {
    ::operator delete(block);
}

inline void prefetch(const void* /*base*/, std::size_t /*offset*/ = 0) noexcept {}

inline void request_stop(std::stop_source& source, site where = site::current()) noexcept {
    engine::reach(engine::op::request_stop, &source, engine::author::weir, where);
    source.request_stop();
}

/// std::stop_callback's destructor waits for a callback that another thread is running, but takes all simulated
/// threads for one. This one does the waiting itself.
template <class Callback>
class [[nodiscard]] stop_callback {
public:
    template <class From>
    explicit stop_callback(const std::stop_token& token, From&& callback, site where = site::current())
        : callback_(std::forward<From>(callback)), where_(where) {
        engine::reach(engine::op::watch_stop, this, engine::author::weir, where_);
        registered_.emplace(token, trampoline{this});
    }

    stop_callback(const stop_callback&) = delete;
    stop_callback& operator=(const stop_callback&) = delete;

    ~stop_callback() {
        engine::reach(engine::op::watch_stop, this, engine::author::weir, where_);
        while (call_ != nullptr && call_->thread != engine::current_thread()) engine::sleep(this, never, where_);
        if (call_ != nullptr) call_->destroyed = true;
    }

private:
    struct call {
        std::size_t thread;
        bool destroyed;
    };

    struct trampoline {
        stop_callback* owner;

        void operator()() const {
            stop_callback* const self = owner;  // the callback may destroy this object along with its owner
            call current{.thread = engine::current_thread(), .destroyed = false};
            self->call_ = &current;
            std::move(self->callback_)();
            if (current.destroyed) return;
            self->call_ = nullptr;
            engine::wake_at_once(self);
        }
    };

    Callback callback_;
    site where_;
    call* call_ = nullptr;
    std::optional<std::stop_callback<trampoline>> registered_;
};

inline void step(const char* name, site where = site::current()) noexcept {
    engine::name_step(name, engine::author::weir, where);
}

}  // namespace weir::detail::sys
