#pragma once

#include <weir/detail/core/block.hpp>

#include <functional>
#include <map>
#include <new>
#include <utility>

#include "queue/counting_lock.hpp"
#include "queue/segment.hpp"
#include "queue/task_queue.hpp"

namespace weir::detail {

/// First in, first out: a list of segments with one lock for each end. Each end keeps a copy of the other's count, and
/// refreshes it only when the queue looks full or empty, so the ends rarely touch the same cache line. A task that is
/// withdrawn leaves an empty slot, which the head skips. With a capacity of 0 push() refuses everything.
class fifo_queue : public task_queue {
public:
    fifo_queue(std::size_t capacity, bool preallocated);
    ~fifo_queue() override;

    bool push(task& work, queue_ticket& ticket) override;
    /// The same, for a caller that knows the task's state.
    inline bool push_for(future_state* state, task& work, queue_ticket& ticket);
    void push_beyond_bound(task& work, queue_ticket& ticket) override;
    bool displace(task& work, queue_ticket& ticket, task& victim) override;
    bool pop(task& into) noexcept override;
    task withdraw(queue_ticket ticket, const future_state* expected) noexcept override;
    void scan(const queued_task_visitor& visit) override;
    void reserve(std::size_t capacity) override;
    void set_capacity(std::size_t capacity) noexcept override;
    void trim() noexcept override { store_.trim(); }
    void inspect(const std::function<void(const task&)>& visit) const override;

protected:
    /// displace(), as for a queue that is full.
    bool replace_oldest(task& work, queue_ticket& ticket, task& victim);

    enum class choice : std::uint8_t { take, pass, stop };
    using chooser = std::function<choice(const task&)>;
    /// Asks `choose` about each task from the ticket `next` on, under the head's lock, and moves `next` along.
    task take_first(std::uint64_t& next, const chooser& choose) noexcept;

private:
    /// One cache line, with the lock that guards the rest.
    struct alignas(sys::false_sharing_size) queue_end : segment_cursor {
        using segment_cursor::segment_cursor;

        sys::counting_mutex mutex;
        std::uint64_t pushed = 0;  ///< exact at the tail
        std::uint64_t taken = 0;   ///< exact at the head
        std::uint64_t limit = 0;   ///< the tail's: up to this count, both the bound and the segment have room
    };

    // With the tail's lock.
    bool is_full() noexcept;
    void extend();
    bool raise_limit();
    task take_droppable() noexcept;
    queue_ticket append(task& work, future_state* state) noexcept;

    // With the head's lock.
    task* skip_to_task() noexcept;
    void take_out_of_turn(segment& holder, task& slot, task& into) noexcept;
    [[nodiscard]] segment* successor(const segment& current) const noexcept;
    segment& find(std::uint64_t number) noexcept;
    void recycle_if_spent(std::uint64_t first) noexcept;

    const bool preallocated_;
    std::size_t bound_;  // the capacity, under the tail's lock
    segment start_;      // has no slots, so that an unused queue takes no memory
    queue_end tail_{start_};
    queue_end head_{start_};
    /// The tail's slot again, where no searcher reads. Relaxed: it is only prefetched.
    alignas(sys::false_sharing_size) sys::stat_counter<const task*> next_free_ = nullptr;
    alignas(sys::false_sharing_size) segment_store store_;

    // Under the head's lock.
    /// The segments from the head's on, by their first tickets, as far as find() has needed them.
    std::map<std::uint64_t, segment*, std::less<>, block_allocator<std::pair<const std::uint64_t, segment*>>> index_;
    std::uint64_t first_droppable_ = 0;  // every task before this ticket is marked as admitted
};

[[gnu::always_inline]] inline bool fifo_queue::push(task& work, queue_ticket& ticket) {
    return push_for(task_access::state(work), work, ticket);
}

[[gnu::always_inline]] inline bool fifo_queue::push_for(future_state* state, task& work, queue_ticket& ticket) {
    // Or the unlock would wait for this slot while a searcher takes the lock's cache line: 10% of `round-trip`.
    sys::prefetch(next_free_.load(std::memory_order_relaxed));
    const counting_lock held(tail_.mutex, tail_.pushed);
    if (tail_.pushed == tail_.limit && !raise_limit()) [[unlikely]]
        return false;
    ticket = append(work, state);
    return true;
}

inline queue_ticket fifo_queue::append(task& work, future_state* state) noexcept {
    const queue_ticket ticket = {0, tail_.pushed++};
    issue_ticket(state, ticket);
    next_free_.store(tail_.append(work), std::memory_order_relaxed);
    return ticket;
}

[[gnu::always_inline]] inline bool fifo_queue::pop(task& into) noexcept {
    const counting_lock held(head_.mutex, head_.taken);
    if (head_.taken == head_.pushed) [[unlikely]] {
        head_.pushed = tail_.mutex.count_beyond(head_.taken, batch());
        if (head_.taken == head_.pushed) return false;
    }
    task* slot = head_.slot;
    if (slot == head_.last || !*slot) [[unlikely]]
        slot = skip_to_task();
    head_.slot = slot + 1;
    ::new (&into) task(std::move(*slot));
    ++head_.taken;
    return true;
}

}  // namespace weir::detail
