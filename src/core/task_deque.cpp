#include "core/task_deque.hpp"

#include <new>

#include "core/caught.hpp"

namespace weir::detail {

void task_deque::push(task& work, queue_ticket& ticket) {
    future_state* const state = task_access::state(work);
    const void* const whole = state != nullptr ? state->whole() : nullptr;
    const sys::lock held(mutex_);
    task* const fresh = next_task();
    if (fresh == nullptr) throw std::bad_alloc();
    *fresh = std::move(work);
    ticket = append(whole);
    if (state != nullptr) state->note_queued(&home_, ticket);
}

[[gnu::noinline]] bool task_deque::make_free_slot() noexcept {
    return !caught([this] {
        if (!slots_) slots_ = std::make_unique<std::deque<slot>>();
        const std::uint64_t index = slots_->size();
        if (index >> index_bits != 0) throw std::bad_alloc();
        slot& made = slots_->emplace_back();
        made.older = nullptr;
        made.ticket.rank = static_cast<std::int64_t>(std::uint64_t{place_ + 1} << index_bits | index);
        free_ = &made;
    });
}

inline bool task_deque::take(link* which, task& into) noexcept {
    if (which == nullptr || which == &ends_) return false;
    auto& full = static_cast<slot&>(*which);
    remove(full);
    ::new (&into) task(std::move(full.work));
    return true;
}

bool task_deque::take_part_of(const void* whole, task& into) noexcept {
    const sys::lock held(mutex_);
    return take(find_part_of(whole), into);
}

bool task_deque::take_newest(task& into) noexcept {
    if (size() == 0) return false;
    const sys::lock held(mutex_);
    return take(ends_.older, into);
}

bool task_deque::take_oldest(task& into) noexcept {
    if (size() == 0) return false;
    const sys::lock held(mutex_);
    return take(ends_.newer, into);
}

task task_deque::withdraw(queue_ticket ticket, const future_state* expected) noexcept {
    task found;
    const auto index = static_cast<std::uint32_t>(ticket.rank);
    const sys::lock held(mutex_);
    if (!slots_ || index >= slots_->size()) return found;
    slot& named = (*slots_)[index];
    if (named.work && named.ticket.number == ticket.number && task_access::state(named.work) == expected)
        take(&named, found);
    return found;
}

/// In a pair, a push's write is its taking of the lock.
std::size_t task_deque::settled_size() noexcept {
    if (mutex_.is_free()) return size();
    const sys::lock held(mutex_);
    return size();
}

/// Only the owner adds or frees slots, so it needs no lock to see that they are few.
void task_deque::trim() noexcept {
    constexpr std::size_t slots_kept = 1024;  // about 100 KiB
    if (!slots_ || slots_->size() <= slots_kept) return;
    std::unique_ptr<std::deque<slot>> unused;
    const sys::lock held(mutex_);
    if (size() != 0) return;
    unused.swap(slots_);
    free_ = nullptr;
}

}  // namespace weir::detail
