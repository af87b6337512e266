#include "queue/priority_queue.hpp"

#include <new>
#include <optional>

#include "queue/counting_lock.hpp"

namespace weir::detail {

bool priority_queue::push(task& work, queue_ticket& ticket) {
    const counting_lock held(tail_, pushes_);
    if (is_full()) return false;
    append(work, ticket);
    return true;
}

void priority_queue::push_beyond_bound(task& work, queue_ticket& ticket) {
    const counting_lock held(tail_, pushes_);
    append(work, ticket);
}

inline bool priority_queue::is_full() noexcept {
    const std::size_t capacity = capacity_.load();
    if (pushes_ - known_takes_ >= capacity) known_takes_ = head_.count();
    return pushes_ - known_takes_ >= capacity;
}

[[gnu::always_inline]] inline void priority_queue::append(task& work, queue_ticket& ticket) {
    const std::int64_t rank = task_access::priority(work);
    future_state* const state = task_access::state(work);
    inbox_.append(work, pushes_);
    // Relaxed: see pop().
    if (rank > best_in_inbox_.load(std::memory_order_relaxed)) best_in_inbox_.store(rank, std::memory_order_relaxed);
    ticket = {rank, pushes_++};
    issue_ticket(state, ticket);
}

bool priority_queue::displace(task& work, queue_ticket& ticket, task& victim) {
    const std::int64_t rank = task_access::priority(work);
    std::optional<counting_lock> head_held(std::in_place, head_, takes_);
    const counting_lock tail_held(tail_, pushes_);
    if (!sort_batch()) throw std::bad_alloc();
    fetch_inbox();
    if (!sort_batch()) throw std::bad_alloc();
    const bool full = pushes_ - takes_ >= capacity_.load();
    auto level = levels_.end();
    std::uint64_t least = 0;
    const future_state* its_state = nullptr;
    const auto is_droppable = [&](std::uint64_t number, const task& queued) {
        least = number;
        its_state = task_access::state(queued);
        return !task_access::is_admitted(queued);
    };
    while (full) {
        if (level == levels_.begin()) return false;
        --level;
        if (rank < level->first) return false;
        if (level->second.visit_until(is_droppable)) break;
    }
    append(work, ticket);
    if (full && level->second.try_take(least, its_state, victim)) note_taken(level);
    head_held.reset();  // first, so that nobody sees the queue over its bound
    return true;
}

inline void priority_queue::fetch_inbox() noexcept {
    std::swap(batch_, inbox_);
    fetched_ = pushes_;
    best_in_inbox_.store(lowest, std::memory_order_relaxed);
}

inline void priority_queue::catch_up() noexcept {
    if (!sort_batch() || tail_.count() == fetched_) return;
    {
        const counting_lock held(tail_, pushes_);
        fetch_inbox();
    }
    sort_batch();
}

/// Returns whether the batch is now empty.
bool priority_queue::sort_batch() noexcept {
    auto level = levels_.end();
    try {
        while (!batch_.empty()) {
            batch_.take_oldest([&](arrival_list::entry& oldest) {
                level = levels_.try_emplace(task_access::priority(oldest.work)).first;
                level->second.append(oldest.work, oldest.number);
            });
        }
        return true;
    } catch (const std::bad_alloc&) {
        if (level != levels_.end() && level->second.empty()) levels_.erase(level);
        return false;
    }
}

bool priority_queue::pop(task& into) noexcept {
    const counting_lock held(head_, takes_);
    // Relaxed: a push that must be seen happened before this.
    if (levels_.empty() || !batch_.empty() || best_in_inbox_.load(std::memory_order_relaxed) > levels_.begin()->first)
        [[unlikely]] {
        fetch_stream();
        if (levels_.empty()) return take_unsorted(into);
    }
    const auto best = levels_.begin();
    best->second.take_oldest([&](arrival_list::entry& oldest) { ::new (&into) task(std::move(oldest.work)); });
    note_taken(best);
    return true;
}

[[gnu::noinline]] void priority_queue::fetch_stream() noexcept {
    static_cast<void>(tail_.count_beyond(fetched_, batch()));  // lets a stream of pushes arrive as one batch
    catch_up();
}

[[gnu::noinline]] bool priority_queue::take_unsorted(task& into) noexcept {
    if (batch_.empty()) return false;
    batch_.take_oldest([&](arrival_list::entry& oldest) { into = std::move(oldest.work); });
    ++takes_;
    return true;
}

task priority_queue::withdraw(queue_ticket ticket, const future_state* expected) noexcept {
    task found;
    const counting_lock head_held(head_, takes_);
    catch_up();
    if (ticket.number >= fetched_) {  // its push is under way, or memory has run out
        const counting_lock tail_held(tail_, pushes_);
        if (inbox_.try_take(ticket.number, expected, found)) ++takes_;
    } else if (batch_.try_take(ticket.number, expected, found)) {
        ++takes_;
    } else if (const auto level = levels_.find(ticket.rank); level != levels_.end()) {
        if (level->second.try_take(ticket.number, expected, found)) note_taken(level);
    }
    return found;
}

void priority_queue::scan(const queued_task_visitor& visit) {
    const counting_lock head_held(head_, takes_);
    catch_up();
    const counting_lock tail_held(tail_, pushes_);
    show_all(visit);
}

void priority_queue::inspect(const std::function<void(const task&)>& visit) const {
    show_all([&](queue_ticket /*ticket*/, const task& work) { visit(work); });
}

void priority_queue::show_all(const queued_task_visitor& visit) const {
    const auto show = [&](std::uint64_t number, const task& work) {
        visit({task_access::priority(work), number}, work);
        return false;
    };
    for (const auto& [rank, level] : levels_) level.visit_until(show);
    batch_.visit_until(show);
    inbox_.visit_until(show);
}

/// May erase the level.
inline void priority_queue::note_taken(levels::iterator level) noexcept {
    if (level->second.empty()) [[unlikely]]
        levels_.erase(level);
    ++takes_;
}

}  // namespace weir::detail
