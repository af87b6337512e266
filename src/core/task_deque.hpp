// The tasks that one worker of a fork_join_pool has made.
#pragma once

#include <weir/detail/core/future_state.hpp>
#include <weir/detail/sys.hpp>
#include <weir/task.hpp>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <utility>

namespace weir::detail {

/// A list in order of arrival, linked through numbered slots, so any task can leave in constant time. It has a
/// lock, which costs its *owner* no more atomic operations than a lock-free deque would. Until another thread comes for
/// a task, only the owner writes its cache lines.
class alignas(sys::false_sharing_size) task_deque {
public:
    struct link {
        link* older = this;  ///< or the next free slot
        link* newer = this;
        const void* whole = nullptr;
    };
    struct slot : link {
        task work;
        queue_ticket ticket;  ///< its rank is the deque's place and the slot's index
    };

    /// `place` is its number among the deques of `home`.
    task_deque(std::size_t place, executor_state& home) noexcept : place_(place), home_(home) {}

    /// The place of the deque that issued a ticket, or a larger number than any place.
    [[nodiscard]] static std::uint64_t place_in(queue_ticket ticket) noexcept {
        return (static_cast<std::uint64_t>(ticket.rank) >> index_bits) - 1;
    }
    [[nodiscard]] std::size_t place() const noexcept { return place_; }
    [[nodiscard]] executor_state& home() const noexcept { return home_; }

    /// Makes the calling thread the owner, unless there is one.
    bool try_attach() noexcept { return !attached_.exchange(true); }
    void detach() noexcept { attached_.store(false); }

    // For the owner.
    void push(task& work, queue_ticket& ticket);
    bool take_newest(task& into) noexcept;
    /// The newest task whose state's whole() this is, if it is among the last few.
    bool take_part_of(const void* whole, task& into) noexcept;
    void trim() noexcept;

    /// A group that the owner makes has no lock of its own but this, which saves two atomic operations for each task.
    [[nodiscard]] sys::mutex& mutex() noexcept { return mutex_; }
    // For the owner, with that lock.
    /// The empty task that the next push fills. Null for want of memory.
    [[nodiscard]] task* next_task() noexcept {
        return free_ != nullptr || make_free_slot() ? &static_cast<slot*>(free_)->work : nullptr;
    }
    /// Once that has a state which no other thread can get at meanwhile.
    [[gnu::always_inline]] queue_ticket push_unshared(future_state& state, const void* whole) noexcept {
        const queue_ticket ticket = append(whole);
        state.note_queued_unshared(&home_, ticket);
        return ticket;
    }
    /// Takes out the task that take_part_of() would, if it has no extras, no other thread knows of its state, and
    /// `fits(task)`. Returns that state, with the task's reference, or else null.
    template <class Predicate>
    [[nodiscard, gnu::always_inline]] future_state* take_lone_part_of(const void* whole,
                                                                      const Predicate& fits) noexcept {
        slot* const found = find_part_of(whole);
        if (found == nullptr || task_access::has_extras(found->work)) [[unlikely]]
            return nullptr;
        future_state& state = task_access::known_state(found->work);
        if (!state.is_alone(task_status::pending) || !fits(std::as_const(found->work))) [[unlikely]]
            return nullptr;
        task_access::disown_state(found->work);
        remove(*found);
        return &state;
    }

    // For any thread. These mean what task_queue's do.
    bool take_oldest(task& into) noexcept;
    task withdraw(queue_ticket ticket, const future_state* expected) noexcept;
    [[nodiscard]] std::size_t size() const noexcept { return size_.load(); }
    [[nodiscard]] std::size_t settled_size() noexcept;
    [[nodiscard]] std::uint64_t pushed() const noexcept { return pushed_.load(std::memory_order_relaxed); }
    /// It takes no lock.
    template <class Visitor>
    void inspect(const Visitor& visit) const {
        for (const link* each = ends_.newer; each != &ends_; each = each->newer) {
            const auto& full = static_cast<const slot&>(*each);
            visit(full.ticket, full.work);
        }
    }

    /// What the queue remembers about the owner, apart from what thieves read.
    struct habits {
        std::uint64_t turns = 0;
        std::uint32_t skipped_turns = 0;
        bool outside_was_busy = false;
    };
    alignas(sys::false_sharing_size) habits owners;

private:
    static constexpr unsigned index_bits = 32;
    /// A waiter finds a task that is further down than this through its ticket.
    static constexpr int longest_look = 64;

    bool make_free_slot() noexcept;
    bool take(link* which, task& into) noexcept;

    /// With the lock, as is the next.
    [[nodiscard, gnu::always_inline]] slot* find_part_of(const void* whole) noexcept {
        link* each = ends_.older;
        for (int looks = 0; each->whole != whole; each = each->older) {
            if (each == &ends_ || ++looks == longest_look) return nullptr;
        }
        return static_cast<slot*>(each);
    }
    /// The caller must empty its task.
    [[gnu::always_inline]] void remove(slot& spent) noexcept {
        link& older = *spent.older;
        link& newer = *spent.newer;
        older.newer = &newer;
        newer.older = &older;
        spent.older = std::exchange(free_, &spent);
        size_.store(size_.load(std::memory_order_relaxed) - 1, std::memory_order_relaxed);
    }

    /// With the lock, whose next holder or is_free() acquires these stores.
    [[gnu::always_inline]] queue_ticket append(const void* whole) noexcept {
        auto& fresh = static_cast<slot&>(*std::exchange(free_, free_->older));
        link& newest = *std::exchange(ends_.older, &fresh);
        const queue_ticket ticket = {fresh.ticket.rank, pushed()};
        fresh.older = &newest;
        newest.newer = &fresh;
        fresh.newer = &ends_;
        fresh.whole = whole;
        fresh.ticket.number = ticket.number;
        pushed_.store(ticket.number + 1, std::memory_order_relaxed);
        size_.store(size_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
        return ticket;
    }

    alignas(sys::false_sharing_size) sys::mutex mutex_;  // guards this group
    link ends_;                                          // closes the ring: newer than the newest
    link* free_ = nullptr;
    sys::atomic<std::size_t> size_ = 0;
    sys::stat_counter<std::uint64_t> pushed_ = 0;
    std::unique_ptr<std::deque<slot>> slots_;

    const std::size_t place_;
    executor_state& home_;
    sys::atomic<bool> attached_ = false;
};

}  // namespace weir::detail
