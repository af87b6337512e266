#include "queue/priority_queue.hpp"

#include <iterator>

namespace weir::detail {

bool priority_queue::push(task& work, queue_ticket& ticket) {
    entries node(1);
    const sys::lock held(mutex_);
    if (is_full()) return false;
    append(levels_.try_emplace(task_access::priority(work)).first, node, work, ticket);
    pushed_.publish(pushes_);
    return true;
}

bool priority_queue::displace(task& work, queue_ticket& ticket, task& victim) {
    const std::int64_t rank = task_access::priority(work);
    entries node(1);
    const sys::lock held(mutex_);
    const bool full = is_full();
    if (full && rank < levels_.rbegin()->first) return false;
    append(levels_.try_emplace(rank).first, node, work, ticket);
    if (full) take(std::prev(levels_.end()), levels_.rbegin()->second.begin(), victim, node);
    pushed_.publish(pushes_);  // last, so that nobody sees the queue over its bound
    return true;
}

bool priority_queue::pop(task& into) noexcept {
    entries spent;
    const sys::lock held(mutex_);
    if (levels_.empty()) return false;
    take(levels_.begin(), levels_.begin()->second.begin(), into, spent);
    return true;
}

task priority_queue::withdraw(queue_ticket ticket, const future_state* expected) noexcept {
    task found;
    entries spent;
    const sys::lock held(mutex_);
    const auto level = levels_.find(ticket.rank);
    if (level == levels_.end()) return found;
    // From both ends, since the task is most often one of the oldest or the newest.
    auto older = level->second.begin();
    auto newer = std::prev(level->second.end());
    for (; older->number < ticket.number && ticket.number < newer->number; ++older) --newer;
    const auto place = older->number == ticket.number ? older : newer;
    if (place->number == ticket.number && task_access::state(place->work) == expected) take(level, place, found, spent);
    return found;
}

void priority_queue::extract_cancelled(std::vector<task>& into) {
    entries spent;
    const sys::lock held(mutex_);
    for (auto next_level = levels_.begin(); next_level != levels_.end();) {
        const auto level = next_level++;
        auto next = level->second.begin();
        for (std::size_t left = level->second.size(); left > 0; --left) {
            const auto place = next++;
            if (is_cancelled(place->work)) take(level, place, into.emplace_back(), spent);
        }
    }
}

void priority_queue::inspect(const std::function<void(const task&)>& visit) const {
    for (const auto& [rank, level] : levels_) {
        for (const entry& one : level) visit(one.work);
    }
}

void priority_queue::append(levels::iterator level, entries& node, task& work, queue_ticket& ticket) noexcept {
    ticket = {level->first, pushes_++};
    issue_ticket(work, ticket);
    node.front().work = std::move(work);
    node.front().number = ticket.number;
    level->second.splice(level->second.end(), node);
}

/// May erase the level.
void priority_queue::take(levels::iterator level, entries::iterator place, task& into, entries& spent) noexcept {
    into = std::move(place->work);
    spent.splice(spent.end(), level->second, place);
    if (level->second.empty()) levels_.erase(level);
    taken_.publish(++takes_);
}

}  // namespace weir::detail
