#include "queue/fifo_queue.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace weir::detail {

fifo_queue::fifo_queue(std::size_t capacity, bool preallocated)
    : task_queue(capacity, tail_.mutex, head_.mutex), preallocated_(preallocated), bound_(capacity) {
    if (!preallocated) return;
    store_.reserve(capacity);
    store_.keep(capacity);
}

fifo_queue::~fifo_queue() {
    store_.give_back_all(*head_.current, head_.taken != tail_.pushed);
}

bool fifo_queue::is_full() noexcept {
    if (tail_.pushed - tail_.taken < bound_) return false;
    tail_.taken = head_.mutex.count();
    return tail_.pushed - tail_.taken >= bound_;
}

/// False if the queue is full.
[[gnu::noinline]] bool fifo_queue::raise_limit() {
    if (is_full()) return false;
    if (tail_.slot == tail_.last) extend();
    const std::uint64_t room = bound_ - (tail_.pushed - tail_.taken);
    tail_.limit = tail_.pushed + std::min(room, static_cast<std::uint64_t>(tail_.last - tail_.slot));
    return true;
}

void fifo_queue::push_beyond_bound(task& work, queue_ticket& ticket) {
    const counting_lock held(tail_.mutex, tail_.pushed);
    if (tail_.slot == tail_.last) extend();
    ticket = append(work, task_access::state(work));
    tail_.limit = tail_.pushed;
}

bool fifo_queue::displace(task& work, queue_ticket& ticket, task& victim) {
    const counting_lock held(tail_.mutex, tail_.pushed);
    if (bound_ == 0) return false;
    if (tail_.slot == tail_.last) extend();
    if (is_full()) victim = take_droppable();
    if (!victim && is_full()) return false;
    ticket = append(work, task_access::state(work));
    tail_.limit = tail_.pushed;
    return true;
}

bool fifo_queue::replace_oldest(task& work, queue_ticket& ticket, task& victim) {
    const counting_lock held(tail_.mutex, tail_.pushed);
    if (tail_.slot == tail_.last) extend();
    victim = take_droppable();
    if (!victim) return false;
    ticket = append(work, task_access::state(work));
    tail_.limit = tail_.pushed;
    return true;
}

task fifo_queue::take_droppable() noexcept {
    return take_first(first_droppable_,
                      [](const task& work) { return task_access::is_admitted(work) ? choice::pass : choice::take; });
}

task fifo_queue::take_first(std::uint64_t& next, const chooser& choose) noexcept {
    task found;
    const counting_lock held(head_.mutex, head_.taken);
    head_.pushed = tail_.mutex.count();
    for (; !found && next < head_.pushed; ++next) {
        segment& holder = find(next);
        next = std::max(next, holder.first);
        task& slot = holder.begin()[next - holder.first];
        const choice chosen = slot ? choose(slot) : choice::pass;
        if (chosen == choice::stop) break;
        if (chosen == choice::take) take_out_of_turn(holder, slot, found);
    }
    return found;
}

void fifo_queue::extend() {
    tail_.extend(store_.take(size()), tail_.pushed);
}

/// Past empty slots and the ends of segments, to a task that is known to be there.
task* fifo_queue::skip_to_task() noexcept {
    for (task* slot = head_.slot;; ++slot) {
        if (slot == head_.last) {
            segment& used = head_.move_on();
            slot = head_.slot;
            if (!index_.empty() && index_.begin()->second == &used) index_.erase(index_.begin());
            store_.give_back(used);
        }
        if (*slot) return slot;
    }
}

/// Null if no task has been pushed beyond `current`.
segment* fifo_queue::successor(const segment& current) const noexcept {
    return current.first + current.length < head_.pushed ? current.next : nullptr;
}

/// The first segment that reaches beyond this ticket, which has been issued.
segment& fifo_queue::find(std::uint64_t number) noexcept {
    const auto reaches = [number](const segment& one) { return number < one.first + one.length; };
    segment* holder = head_.current == &start_ ? start_.next : head_.current;
    if (reaches(*holder)) return *holder;
    if (const auto beyond = index_.upper_bound(number); beyond != index_.begin()) holder = std::prev(beyond)->second;
    try {
        index_.emplace(holder->first, holder);
        while (!reaches(*holder)) {
            const std::uint64_t passed = holder->first;
            index_.emplace(holder->next->first, holder->next);
            holder = holder->next;
            recycle_if_spent(passed);
        }
    } catch (const std::bad_alloc&) {
        while (!reaches(*holder)) holder = holder->next;
    }
    return *holder;
}

/// Segments whose every task was withdrawn would otherwise pile up behind a head that does not move. The last in the
/// index stays, since the next is found from it.
void fifo_queue::recycle_if_spent(std::uint64_t first) noexcept {
    const auto place = index_.find(first);
    if (place == index_.end() || place == index_.begin() || std::next(place) == index_.end()) return;
    segment& spent = *place->second;
    if (spent.withdrawn != spent.length) return;
    std::prev(place)->second->next = spent.next;
    index_.erase(place);
    store_.give_back(spent);
}

void fifo_queue::take_out_of_turn(segment& holder, task& slot, task& into) noexcept {
    into = std::move(slot);
    ++head_.taken;
    if (++holder.withdrawn == holder.length) recycle_if_spent(holder.first);
}

task fifo_queue::withdraw(queue_ticket ticket, const future_state* expected) noexcept {
    task found;
    // A ticket is issued before its push is published.
    if (ticket.number >= tail_.mutex.count() && ticket.number >= tail_.mutex.settled_count()) return found;
    const counting_lock held(head_.mutex, head_.taken);
    head_.pushed = tail_.mutex.count();
    segment& holder = find(ticket.number);
    if (ticket.number < holder.first) return found;
    task& slot = holder.begin()[ticket.number - holder.first];
    if (slot && task_access::state(slot) == expected) take_out_of_turn(holder, slot, found);
    return found;
}

void fifo_queue::scan(const queued_task_visitor& visit) {
    static_cast<void>(tail_.mutex.settled_count());
    const counting_lock held(head_.mutex, head_.taken);
    head_.pushed = tail_.mutex.count();
    for (segment* holder = head_.current; holder != nullptr; holder = successor(*holder)) {
        for (std::size_t index = 0; index < holder->length && holder->first + index < head_.pushed; ++index) {
            if (const task& slot = holder->begin()[index]) visit({0, holder->first + index}, slot);
        }
    }
}

void fifo_queue::reserve(std::size_t capacity) {
    if (!preallocated_) return;
    const std::size_t present = capacity_.load();
    store_.keep(std::max(capacity, present));  // or a worker that parks meanwhile would trim the new segments away
    try {
        store_.reserve(capacity);
    } catch (...) {
        store_.keep(present);
        store_.trim();
        throw;
    }
}

void fifo_queue::set_capacity(std::size_t capacity) noexcept {
    if (preallocated_) store_.keep(capacity);
    const counting_lock held(tail_.mutex, tail_.pushed);
    bound_ = capacity;
    tail_.limit = tail_.pushed;
    task_queue::set_capacity(capacity);
}

void fifo_queue::inspect(const std::function<void(const task&)>& visit) const {
    for (segment* holder = head_.current; holder != nullptr; holder = holder->next) {
        for (const task& slot : *holder) {
            if (slot) visit(slot);
        }
    }
}

}  // namespace weir::detail
