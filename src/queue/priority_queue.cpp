#include "queue/priority_queue.hpp"

#include <new>
#include <optional>

#include "queue/counting_lock.hpp"

namespace weir::detail {

priority_queue::~priority_queue() {
    store_.give_back_all(*first_unsorted_.current, sorted_ != pushes_);
}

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
    if (first_free_.slot == first_free_.last) [[unlikely]]
        first_free_.extend(store_.take(size()), pushes_);
    first_free_.append(work);
    if (rank > best_in_inbox_.load()) best_in_inbox_.store(rank);
    ticket = {rank, pushes_++};
    issue_ticket(state, ticket);
}

bool priority_queue::displace(task& work, queue_ticket& ticket, task& victim) {
    const std::int64_t rank = task_access::priority(work);
    std::optional<counting_lock> head_held(std::in_place, head_, takes_);
    const counting_lock tail_held(tail_, pushes_);
    known_pushes_ = pushes_;
    if (!sort_inbox()) throw std::bad_alloc();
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

/// Pairs with append(): either this sees that push, or that sees the cleared priority and raises it.
inline void priority_queue::catch_up() noexcept {
    if (best_in_inbox_.load() != lowest) best_in_inbox_.store(lowest);
    known_pushes_ = tail_.settled_count();
    sort_inbox();
}

/// The inbox's first slot, which is empty if its task was withdrawn.
inline task& priority_queue::oldest_unsorted() noexcept {
    if (first_unsorted_.slot == first_unsorted_.last) [[unlikely]] {
        store_.give_back(first_unsorted_.move_on());
        store_.trim();  // or a long inbox would take its memory twice over
    }
    return *first_unsorted_.slot;
}

/// False for want of memory.
bool priority_queue::sort_inbox() noexcept {
    auto level = levels_.end();
    try {
        for (; sorted_ != known_pushes_; ++sorted_, ++first_unsorted_.slot) {
            task& oldest = oldest_unsorted();
            if (!oldest) continue;
            level = levels_.try_emplace(task_access::priority(oldest)).first;
            level->second.append(oldest, sorted_);
        }
        return true;
    } catch (const std::bad_alloc&) {
        if (level != levels_.end() && level->second.empty()) levels_.erase(level);
        return false;
    }
}

bool priority_queue::pop(task& into) noexcept {
    const counting_lock held(head_, takes_);
    if (levels_.empty() || sorted_ != known_pushes_ || best_in_inbox_.load() > levels_.begin()->first) [[unlikely]] {
        fetch_stream();
        if (levels_.empty()) return take_unsorted(into);
    }
    const auto best = levels_.begin();
    best->second.take_oldest(into);
    note_taken(best);
    return true;
}

[[gnu::noinline]] void priority_queue::fetch_stream() noexcept {
    static_cast<void>(tail_.count_beyond(known_pushes_, batch()));  // lets a stream of pushes arrive as one batch
    catch_up();
}

/// After sort_inbox(), which stops only at a task.
[[gnu::noinline]] bool priority_queue::take_unsorted(task& into) noexcept {
    if (sorted_ == known_pushes_) return false;
    into = std::move(oldest_unsorted());
    ++takes_;
    return true;
}

/// Calls `visit(number, slot)` for the inbox's tasks before the number `end`.
template <class Visitor>
void priority_queue::visit_unsorted(std::uint64_t end, const Visitor& visit) const {
    segment_cursor each = first_unsorted_;
    for (std::uint64_t number = sorted_; number != end; ++number, ++each.slot) {
        if (each.slot == each.last) each.enter(*each.current->next);
        if (*each.slot) visit(number, *each.slot);
    }
}

task priority_queue::withdraw(queue_ticket ticket, const future_state* expected) noexcept {
    task found;
    const counting_lock held(head_, takes_);
    catch_up();
    if (ticket.number >= sorted_) {
        visit_unsorted(known_pushes_, [&](std::uint64_t number, task& slot) {
            if (number == ticket.number && task_access::state(slot) == expected) found = std::move(slot);
        });
        if (found) ++takes_;
    } else if (const auto level = levels_.find(ticket.rank); level != levels_.end()) {
        if (level->second.try_take(ticket.number, expected, found)) note_taken(level);
    }
    return found;
}

void priority_queue::scan(const queued_task_visitor& visit) {
    const counting_lock held(head_, takes_);
    catch_up();
    show_all(known_pushes_, visit);
}

void priority_queue::inspect(const std::function<void(const task&)>& visit) const {
    show_all(pushes_, [&](queue_ticket /*ticket*/, const task& work) { visit(work); });
}

void priority_queue::show_all(std::uint64_t end, const queued_task_visitor& visit) const {
    const auto show = [&](std::uint64_t number, const task& work) {
        visit({task_access::priority(work), number}, work);
        return false;
    };
    for (const auto& [rank, level] : levels_) level.visit_until(show);
    visit_unsorted(end, show);
}

/// May erase the level.
inline void priority_queue::note_taken(levels::iterator level) noexcept {
    if (level->second.empty()) [[unlikely]]
        levels_.erase(level);
    ++takes_;
}

}  // namespace weir::detail
