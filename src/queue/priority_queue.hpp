#pragma once

#include <weir/detail/core/block.hpp>

#include <functional>
#include <limits>
#include <map>
#include <utility>

#include "queue/arrival_list.hpp"
#include "queue/task_queue.hpp"

namespace weir::detail {

/// A level for each priority that has tasks. Submitters only append to an *inbox*, under the tail's lock. A worker
/// sorts that into the levels, under the head's, when it may hold the next task. So the two ends seldom meet.
class priority_queue final : public task_queue {
public:
    explicit priority_queue(std::size_t capacity) noexcept : task_queue(capacity, tail_, head_) {}

    bool push(task& work, queue_ticket& ticket) override;
    void push_beyond_bound(task& work, queue_ticket& ticket) override;
    bool displace(task& work, queue_ticket& ticket, task& victim) override;
    bool pop(task& into) noexcept override;
    task withdraw(queue_ticket ticket, const future_state* expected) noexcept override;
    void scan(const queued_task_visitor& visit) override;
    void inspect(const std::function<void(const task&)>& visit) const override;

private:
    static constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();

    using levels = std::map<std::int64_t, arrival_list, std::greater<>,
                            block_allocator<std::pair<const std::int64_t, arrival_list>>>;

    // With the tail's lock.
    [[nodiscard]] bool is_full() noexcept;
    inline void append(task& work, queue_ticket& ticket);
    // With both.
    void fetch_inbox() noexcept;
    // With the head's, which comes first.
    void fetch_stream() noexcept;
    void catch_up() noexcept;
    bool sort_batch() noexcept;
    bool take_unsorted(task& into) noexcept;
    void note_taken(levels::iterator level) noexcept;
    void show_all(const queued_task_visitor& visit) const;

    alignas(sys::false_sharing_size) sys::counting_mutex tail_;
    std::uint64_t pushes_ = 0;
    std::uint64_t known_takes_ = 0;
    arrival_list inbox_{arrival_list::longest_run};
    /// Where a worker can look without disturbing a submitter. It seldom changes between two fetches.
    alignas(sys::false_sharing_size) sys::atomic<std::int64_t> best_in_inbox_ = lowest;

    alignas(sys::false_sharing_size) sys::counting_mutex head_;
    std::uint64_t takes_ = 0;
    std::uint64_t fetched_ = 0;  // the number of the inbox's first task
    /// The inbox as it was last fetched. Tasks stay here only for want of memory, and are then taken last.
    arrival_list batch_{arrival_list::longest_run};
    levels levels_;
};

}  // namespace weir::detail
