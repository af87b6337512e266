#pragma once

#include <weir/detail/core/block.hpp>

#include <chrono>
#include <functional>
#include <limits>
#include <map>
#include <utility>

#include "queue/arrival_list.hpp"
#include "queue/segment.hpp"
#include "queue/task_queue.hpp"

namespace weir::detail {

/// A level for each priority that has tasks. Submitters only append to an *inbox*, under the tail's lock, as they would
/// to a FIFO. A worker sorts that into the levels, under the head's alone, when it may hold the next task.
class priority_queue final : public task_queue {
public:
    explicit priority_queue(std::size_t capacity) noexcept : task_queue(capacity, tail_, head_) {}
    ~priority_queue() override;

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
    // With the head's, which comes first.
    void fetch_stream() noexcept;
    void catch_up() noexcept;
    bool sort_inbox() noexcept;
    task& oldest_unsorted() noexcept;
    bool take_unsorted(task& into) noexcept;
    void note_taken(levels::iterator level) noexcept;
    template <class Visitor>
    void visit_unsorted(std::uint64_t end, const Visitor& visit) const;
    void show_all(std::uint64_t end, const queued_task_visitor& visit) const;

    segment start_;  // has no slots, so that an unused queue takes no memory

    alignas(sys::false_sharing_size) sys::counting_mutex tail_;
    std::uint64_t pushes_ = 0;
    std::uint64_t known_takes_ = 0;
    segment_cursor first_free_{start_};
    /// No task that was pushed since the last catch_up() has a higher priority. It seldom changes between two of those,
    /// so a worker can look here without disturbing a submitter.
    alignas(sys::false_sharing_size) sys::paired<std::int64_t> best_in_inbox_ = lowest;

    /// Several cache lines of the levels change hands with it. Standing back takes 7% off the `priority` benchmark.
    alignas(sys::false_sharing_size) sys::counting_mutex head_{std::chrono::microseconds(6)};
    std::uint64_t takes_ = 0;
    std::uint64_t known_pushes_ = 0;
    /// The number of the inbox's first slot. It falls behind known_pushes_ only for want of memory, and the tasks in
    /// between are then taken last.
    std::uint64_t sorted_ = 0;
    segment_cursor first_unsorted_{start_};
    levels levels_;

    alignas(sys::false_sharing_size) segment_store store_;
};

}  // namespace weir::detail
