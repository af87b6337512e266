#pragma once

#include "queue/segment.hpp"
#include "queue/task_queue.hpp"

namespace weir::detail {

/// First in, first out: a list of segments with one lock for each end. Each end keeps a copy of the other's count, and
/// refreshes it only when the queue looks full or empty, so the ends rarely touch the same cache line. A task that is
/// withdrawn leaves an empty slot, which the head skips. With a capacity of 0 it refuses everything.
class fifo_queue final : public task_queue {
public:
    fifo_queue(std::size_t capacity, bool preallocated);
    ~fifo_queue() override;

    bool push(task& work, queue_ticket& ticket) override;
    bool displace(task& work, queue_ticket& ticket, task& victim) override;
    bool pop(task& into) noexcept override;
    task withdraw(queue_ticket ticket, const future_state* expected) noexcept override;
    void extract_cancelled(std::vector<task>& into) override;
    void reserve(std::size_t capacity) override;
    void set_capacity(std::size_t capacity) noexcept override;
    void trim() noexcept override { store_.trim(); }
    void inspect(const std::function<void(const task&)>& visit) const override;

private:
    struct alignas(sys::cache_line) queue_end {
        explicit queue_end(segment& start) noexcept { enter(start); }
        void enter(segment& next) noexcept {
            current = &next;
            slot = next.begin();
            last = next.end();
        }

        segment* current = nullptr;
        task* slot = nullptr;  ///< the next to use
        task* last = nullptr;
        std::uint64_t pushed = 0;  ///< exact at the tail
        std::uint64_t taken = 0;   ///< exact at the head
        std::size_t capacity = 0;  ///< the tail's copy
    };

    // With the tail's lock.
    bool is_full() noexcept;
    void extend();
    void append(task& work, queue_ticket& ticket) noexcept;

    // With the head's lock.
    void advance() noexcept;
    void take_out_of_turn(segment& holder, task& slot, task& into) noexcept;
    segment* segment_after(segment& current) noexcept;

    const bool preallocated_;
    segment start_;  // has no slots, so that an unused queue takes no memory
    queue_end tail_{start_};
    queue_end head_{start_};
    segment_store store_;
};

}  // namespace weir::detail
