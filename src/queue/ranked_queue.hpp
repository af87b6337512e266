#pragma once

#include <weir/detail/block.hpp>

#include <map>
#include <utility>

#include "queue/task_queue.hpp"

namespace weir::detail {

/// The priority queue: a sorted map under one lock, so that any task can be found by its ticket.
class ranked_queue : public task_queue {
public:
    explicit ranked_queue(std::size_t capacity) noexcept : task_queue(capacity) {}

    bool push(task& work, queue_ticket& ticket) override;
    bool displace(task& work, queue_ticket& ticket, task& victim) override;
    bool pop(task& into) noexcept override;
    task withdraw(queue_ticket ticket, const future_state* expected) noexcept override;
    void extract_cancelled(std::vector<task>& into) override;
    void inspect(const std::function<void(const task&)>& visit) const override;

protected:
    struct runs_before {
        bool operator()(queue_ticket left, queue_ticket right) const noexcept {
            return left.rank != right.rank ? left.rank > right.rank : left.number < right.number;
        }
    };
    using task_map = std::map<queue_ticket, task, runs_before, block_allocator<std::pair<const queue_ticket, task>>>;

    // With the lock. Adding a task takes two steps, so that all that can throw comes before anything has changed.
    task_map::iterator make_place(std::int64_t rank);
    void fill(task_map::iterator place, task& work, queue_ticket& ticket) noexcept;
    task_map::iterator take(task_map::iterator place, task& into) noexcept;

    /// With the lock, after the last task has left.
    virtual void on_emptied() noexcept {}

    alignas(sys::cache_line) sys::mutex mutex_;
    task_map tasks_;

private:
    std::uint64_t next_number_ = 0;
    std::uint64_t pushes_ = 0;
    std::uint64_t takes_ = 0;
};

}  // namespace weir::detail
