#pragma once

#include <weir/detail/core/segment_list.hpp>
#include <weir/task.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

#include "adapters/ranked_tasks.hpp"

namespace weir::detail {

/// A lane's tasks. Those that nobody will ask for by ticket are in a plain list for as long as no other is before them,
/// so every plain task comes before every ranked one. The lane's lock guards it, except as claim() says.
class lane_backlog {
public:
    /// Without the tasks that are claimed.
    [[nodiscard]] std::size_t size() const noexcept { return unclaimed_ + ranked.size(); }

    /// Whether the task can go in the plain list.
    [[nodiscard]] bool takes_as_plain(const task& work) const noexcept {
        return ranked.empty() && task_access::state(work) == nullptr &&
               (!task_access::has_extras(work) ||
                (task_access::priority(work) == 0 && task_access::expiry(work) == sys::never));
    }
    void push_plain(task& work) {
        plain_.push(std::move(work));
        ++unclaimed_;
    }

    /// The priority of the next task, or 0 if there is none.
    [[nodiscard]] std::int64_t next_priority() const noexcept {
        return unclaimed_ > 0 || ranked.empty() ? 0 : task_access::priority(ranked.begin()->second);
    }

    /// Claims up to `most` plain tasks, which one thread may then pop with no lock. Returns how many.
    std::size_t claim(std::size_t most) noexcept {
        const std::size_t count = most < unclaimed_ ? most : unclaimed_;
        unclaimed_ -= count;
        return count;
    }
    void unclaim(std::size_t count) noexcept { unclaimed_ += count; }
    [[nodiscard]] const task& front_claimed() noexcept { return plain_.front(); }
    task pop_claimed() noexcept {
        task oldest = std::move(plain_.front());
        plain_.pop();
        return oldest;
    }
    /// While none is claimed, and there is a task.
    [[nodiscard]] const task& front() noexcept { return unclaimed_ > 0 ? plain_.front() : ranked.begin()->second; }

    void swap(lane_backlog& other) noexcept {
        ranked.swap(other.ranked);
        std::swap(unclaimed_, other.unclaimed_);
        plain_.swap(other.plain_);
    }

    ranked_tasks ranked;

private:
    std::size_t unclaimed_ = 0;
    segment_list<task, 10 * sizeof(task) + sizeof(void*)> plain_;  // the largest block that is recycled
};

}  // namespace weir::detail
