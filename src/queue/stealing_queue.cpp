#include "queue/stealing_queue.hpp"

#include "core/executor_state.hpp"

namespace weir::detail {
namespace {

/// Every so many turns a worker's own oldest task comes first, and more rarely another's, whose owner may be stuck.
constexpr std::uint64_t turns_between_oldest = 32;
constexpr std::uint64_t turns_between_thefts = 1024;
/// No tree needs so many. A longer deque is served oldest first, or a task that makes another and then posts itself
/// again would have it grow for ever.
constexpr std::size_t longest_stack = 512;

/// A runner's turns, and a coroutine that yields, must go behind what is waiting. A call for a thief is meant for
/// another worker.
bool belongs_outside(const task& work) noexcept {
    const future_state* const state = task_access::state(work);
    return task_access::is_plumbing(work) || (state != nullptr && state->yields());
}

}  // namespace

stealing_queue::stealing_queue(std::size_t most_deques) : fifo_queue(no_bound, false), deques_(most_deques) {
    has_deques_ = true;
}

task_deque* stealing_queue::attach(executor_state& pool) noexcept {
    return deques_.attach([](task_deque& each) { return each.try_attach(); }, pool);
}

inline task_deque* stealing_queue::own_deque() const noexcept {
    return works_with_deque_for(*home()) ? this_thread().deque : nullptr;
}

bool stealing_queue::push(task& work, queue_ticket& ticket) {
    task_deque* const own = own_deque();
    if (own == nullptr || belongs_outside(work)) return fifo_queue::push(work, ticket);
    own->push(work, ticket);
    return true;
}

bool stealing_queue::pop(task& into) noexcept {
    task_deque* const own = own_deque();
    if (own == nullptr) return pop_unchanged(into);
    task_deque::habits& habits = own->owners;
    const std::uint64_t turn = ++habits.turns;
    if (turn % 2 != 0 && pop_outside(habits.outside_was_busy, into)) return true;
    if (turn % turns_between_thefts == 0 && steal(own, turn / turns_between_thefts, into)) return true;
    const bool oldest_first = turn % turns_between_oldest == 0 || own->size() > longest_stack;
    return (oldest_first ? own->take_oldest(into) : own->take_newest(into)) || steal(own, own->place() + 1, into) ||
           pop_outside(habits.outside_was_busy, into);
}

bool stealing_queue::pop_unchanged(task& into) noexcept {
    return fifo_queue::pop(into) || steal(nullptr, 0, into);
}

void stealing_queue::give_oldest_the_next_turn(task_deque::habits& own) noexcept {
    own.skipped_turns = 0;
    own.turns += turns_between_oldest - 1 - own.turns % turns_between_oldest;
}

/// A pop that fails takes the lock's cache line from the other workers, and a look takes the submitter's. So a worker
/// looks first only if it found nothing last time.
inline bool stealing_queue::pop_outside(bool& was_busy, task& into) noexcept {
    was_busy = (was_busy || !fifo_looks_empty()) && fifo_queue::pop(into);
    return was_busy;
}

/// The oldest task of the first deque that has one, counting round from `first`.
bool stealing_queue::steal(const task_deque* own, std::uint64_t first, task& into) noexcept {
    const auto all = deques_.all();
    for (std::size_t offset = 0; offset < all.size(); ++offset) {
        task_deque& victim = *all[static_cast<std::size_t>((first + offset) % all.size())];
        if (!victim.take_oldest(into)) continue;
        if (own != nullptr && own != &victim) this_thread().host->note_steal();
        return true;
    }
    return false;
}

task stealing_queue::withdraw(queue_ticket ticket, const future_state* expected) noexcept {
    if (ticket.rank == 0) return fifo_queue::withdraw(ticket, expected);
    const auto all = deques_.all();
    const std::uint64_t place = task_deque::place_in(ticket);
    return place < all.size() ? all[static_cast<std::size_t>(place)]->withdraw(ticket, expected) : task();
}

void stealing_queue::scan(const queued_task_visitor& visit) {
    fifo_queue::scan(visit);
    for (const auto& each : deques_.all()) {
        const sys::lock held(each->mutex());
        each->inspect(visit);
    }
}

void stealing_queue::trim() noexcept {
    fifo_queue::trim();
    if (task_deque* const own = own_deque()) own->trim();
}

void stealing_queue::inspect(const std::function<void(const task&)>& visit) const {
    fifo_queue::inspect(visit);
    for (const auto& each : deques_.all())
        each->inspect([&](queue_ticket /*ticket*/, const task& work) { visit(work); });
}

std::uint64_t stealing_queue::count_in_deques(deque_count which) const noexcept {
    std::uint64_t total = 0;
    for (const auto& each : deques_.all()) {
        switch (which) {
            case deque_count::size: total += each->size(); break;
            case deque_count::settled_size: total += each->settled_size(); break;
            case deque_count::pushed: total += each->pushed(); break;
        }
    }
    return total;
}

}  // namespace weir::detail
