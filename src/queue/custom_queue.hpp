#pragma once

#include <exception>
#include <memory>
#include <utility>

#include "queue/ranked_queue.hpp"

namespace weir::detail {

/// A user's work_queue decides the order, over stand-ins. The real tasks stay here, so they can be withdrawn, which a
/// work_queue has no call for, and none is lost if the user's queue throws or forgets one.
class custom_queue final : public ranked_queue {
public:
    custom_queue(std::unique_ptr<work_queue> order, const error_sink& errors) noexcept
        : ranked_queue(no_bound), order_(std::move(order)), errors_(errors) {}

    bool push(task& work, queue_ticket& ticket) override;
    bool displace(task& work, queue_ticket& ticket, task& victim) override;
    bool pop(task& into) noexcept override;
    [[nodiscard]] bool has_room(std::uint64_t mark) const noexcept override { return taken() != mark; }

private:
    // With the lock.
    bool try_add(task& work, queue_ticket& ticket);
    void renew_stand_ins();
    bool push_stand_in(queue_ticket ticket, const task& work);
    bool offer_stand_in(task_map::iterator place, const task& work);
    task_map::iterator next_in_order();
    void on_emptied() noexcept override;

    std::unique_ptr<work_queue> order_;
    std::size_t stand_ins_ = 0;  // in order_, including those whose task was withdrawn
    const error_sink& errors_;
};

}  // namespace weir::detail
