// A fork_join_pool's queue: a FIFO for the tasks that come from outside, and a deque for each worker's own.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/task_deque.hpp"
#include "core/worker_slots.hpp"
#include "queue/fifo_queue.hpp"

namespace weir::detail {

/// A worker takes its own newest task, so it goes through a tree depth first. With none it *steals* another's oldest,
/// which is usually the largest. So that nothing starves, the FIFO comes first on every second turn, and now and then
/// the oldest task of each deque does.
///
/// A task never moves from one part to another. So whoever reads each part after its own write of a pair still misses
/// no push, and the pool treats this as any other queue. It has no bound.
class stealing_queue final : public fifo_queue {
public:
    explicit stealing_queue(std::size_t most_deques);

    /// A deque that has no owner, or null if there can be no more. What its last owner left is still in it.
    [[nodiscard]] task_deque* attach(executor_state& pool) noexcept;

    /// For the owner of a deque: whether it may take its next task from that without coming to pop().
    bool may_skip_turn(task_deque& deque) const noexcept {
        if (!fifo_looks_empty()) return false;
        if (++deque.owners.skipped_turns < most_skipped_turns) return true;
        give_oldest_the_next_turn(deque.owners);
        return false;
    }

    bool push(task& work, queue_ticket& ticket) override;
    void push_beyond_bound(task& work, queue_ticket& ticket) override { push(work, ticket); }
    bool pop(task& into) noexcept override;
    task withdraw(queue_ticket ticket, const future_state* expected) noexcept override;
    void scan(const queued_task_visitor& visit) override;
    void trim() noexcept override;
    void inspect(const std::function<void(const task&)>& visit) const override;

private:
    /// The turn that follows costs a tree of coroutines a suspension at each level.
    static constexpr std::uint32_t most_skipped_turns = 2048;

    static void give_oldest_the_next_turn(task_deque::habits& own) noexcept;
    [[nodiscard]] task_deque* own_deque() const noexcept;
    [[nodiscard]] std::uint64_t count_in_deques(deque_count which) const noexcept override;
    bool pop_unchanged(task& into) noexcept override;
    bool pop_outside(bool& was_busy, task& into) noexcept;
    bool steal(const task_deque* own, std::uint64_t first, task& into) noexcept;

    alignas(sys::false_sharing_size) worker_slots<task_deque> deques_;
};

}  // namespace weir::detail
