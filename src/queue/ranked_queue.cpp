#include "queue/ranked_queue.hpp"

#include <iterator>

namespace weir::detail {

bool ranked_queue::push(task& work, queue_ticket& ticket) {
    const sys::lock held(mutex_);
    if (tasks_.size() >= capacity_.load()) return false;
    fill(make_place(task_access::priority(work)), work, ticket);
    return true;
}

bool ranked_queue::displace(task& work, queue_ticket& ticket, task& victim) {
    const std::int64_t rank = task_access::priority(work);
    const sys::lock held(mutex_);
    auto least_valued = tasks_.end();
    if (tasks_.size() >= capacity_.load()) {
        const std::int64_t lowest_rank = std::prev(tasks_.end())->first.rank;
        if (rank < lowest_rank) return false;
        least_valued = tasks_.lower_bound({lowest_rank, 0});
    }
    const auto place = make_place(rank);
    if (least_valued != tasks_.end()) take(least_valued, victim);
    fill(place, work, ticket);
    return true;
}

bool ranked_queue::pop(task& into) noexcept {
    const sys::lock held(mutex_);
    if (tasks_.empty()) return false;
    take(tasks_.begin(), into);
    return true;
}

task ranked_queue::withdraw(queue_ticket ticket, const future_state* expected) noexcept {
    task found;
    const sys::lock held(mutex_);
    const auto place = tasks_.find(ticket);
    if (place != tasks_.end() && task_access::state(place->second) == expected) take(place, found);
    return found;
}

void ranked_queue::extract_cancelled(std::vector<task>& into) {
    const sys::lock held(mutex_);
    for (auto place = tasks_.begin(); place != tasks_.end();) {
        place = is_cancelled(place->second) ? take(place, into.emplace_back()) : std::next(place);
    }
}

void ranked_queue::inspect(const std::function<void(const task&)>& visit) const {
    for (const auto& [ticket, work] : tasks_) {
        if (work) visit(work);
    }
}

ranked_queue::task_map::iterator ranked_queue::make_place(std::int64_t rank) {
    return tasks_.try_emplace(tasks_.end(), {rank, next_number_++});
}

void ranked_queue::fill(task_map::iterator place, task& work, queue_ticket& ticket) noexcept {
    ticket = place->first;
    issue_ticket(work, ticket);
    place->second = std::move(work);
    pushed_.publish(++pushes_);
}

ranked_queue::task_map::iterator ranked_queue::take(task_map::iterator place, task& into) noexcept {
    into = std::move(place->second);
    place = tasks_.erase(place);
    if (tasks_.empty()) on_emptied();
    taken_.publish(++takes_);
    return place;
}

}  // namespace weir::detail
