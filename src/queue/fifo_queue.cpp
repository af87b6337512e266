#include "queue/fifo_queue.hpp"

#include <algorithm>
#include <memory>
#include <utility>

namespace weir::detail {

fifo_queue::fifo_queue(std::size_t capacity, bool preallocated)
    : task_queue(capacity, tail_.mutex, head_.mutex), preallocated_(preallocated), bound_(capacity) {
    if (!preallocated) return;
    store_.reserve(capacity);
    store_.keep(capacity);
}

fifo_queue::~fifo_queue() {
    for (segment* next = head_.current; next != nullptr;) {
        segment& used = *std::exchange(next, next->next);
        if (head_.taken != tail_.pushed) std::destroy(used.begin(), used.end());
        if (&used != &start_) store_.give_back(used);
    }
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

bool fifo_queue::displace(task& work, queue_ticket& ticket, task& victim) {
    const end_lock held(tail_.mutex, tail_.pushed);
    if (bound_ == 0) return false;
    if (tail_.slot == tail_.last) extend();
    if (is_full()) pop(victim);
    ticket = append(work, task_access::state(work));
    tail_.limit = tail_.pushed;
    return true;
}

void fifo_queue::extend() {
    segment& next = store_.take(size());
    next.first = tail_.pushed;
    // The head follows this link only after it has read a count that includes a task beyond it.
    tail_.current->next = &next;
    tail_.enter(next);
    for (std::size_t slot = 0; slot < prefetched_slots; ++slot) sys::prefetch(next.begin(), slot * sizeof(task));
}

/// Past empty slots and the ends of segments, to a task that is known to be there.
task* fifo_queue::skip_to_task() noexcept {
    for (task* slot = head_.slot;; ++slot) {
        if (slot == head_.last) {
            segment& used = *head_.current;
            head_.enter(*used.next);
            slot = head_.slot;
            if (&used != &start_) store_.give_back(used);
        }
        if (*slot) return slot;
    }
}

/// Null if no task has been pushed beyond `current`. On the way it recycles the segments whose every task was
/// withdrawn, which would otherwise pile up behind a head that does not move.
segment* fifo_queue::segment_after(segment& current) noexcept {
    const auto has_successor = [&](const segment& one) { return one.first + one.length < head_.pushed; };
    if (!has_successor(current)) return nullptr;
    while (current.next->withdrawn == current.next->length && has_successor(*current.next)) {
        store_.give_back(*std::exchange(current.next, current.next->next));
    }
    return current.next;
}

void fifo_queue::take_out_of_turn(segment& holder, task& slot, task& into) noexcept {
    into = std::move(slot);
    ++holder.withdrawn;
    ++head_.taken;
}

task fifo_queue::withdraw(queue_ticket ticket, const future_state* expected) noexcept {
    task found;
    const end_lock held(head_.mutex, head_.taken);
    head_.pushed = tail_.mutex.count();
    if (ticket.number >= head_.pushed) return found;
    segment* holder = head_.current;
    while (ticket.number >= holder->first + holder->length) holder = segment_after(*holder);
    if (ticket.number < holder->first) return found;
    task& slot = holder->begin()[ticket.number - holder->first];
    if (slot && task_access::state(slot) == expected) take_out_of_turn(*holder, slot, found);
    return found;
}

void fifo_queue::extract_cancelled(std::vector<task>& into) {
    const end_lock held(head_.mutex, head_.taken);
    head_.pushed = tail_.mutex.count();
    for (segment* holder = head_.current; holder != nullptr; holder = segment_after(*holder)) {
        for (std::size_t index = 0; index < holder->length && holder->first + index < head_.pushed; ++index) {
            task& slot = holder->begin()[index];
            if (is_cancelled(slot)) take_out_of_turn(*holder, slot, into.emplace_back());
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
    const end_lock held(tail_.mutex, tail_.pushed);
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
