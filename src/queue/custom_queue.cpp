#include "queue/custom_queue.hpp"

#include "task/error_sink.hpp"

namespace weir::detail {
namespace {

struct stand_in {
    queue_ticket ticket;
    void operator()() const noexcept {}
};

}  // namespace

bool custom_queue::push(task& work, queue_ticket& ticket) {
    const sys::lock held(mutex_);
    const auto place = make_place(0);
    if (!offer_stand_in(place, work)) {
        tasks_.erase(place);
        return false;
    }
    fill(place, work, ticket);
    return true;
}

bool custom_queue::displace(task& work, queue_ticket& ticket, task& victim) {
    if (push(work, ticket)) return true;
    const sys::lock held(mutex_);
    if (tasks_.empty()) return false;
    const auto next = next_in_order();
    const auto place = make_place(0);
    offer_stand_in(place, work);  // if even this is refused, the task runs after the others
    take(next, victim);
    fill(place, work, ticket);
    return true;
}

bool custom_queue::pop(task& into) noexcept {
    std::exception_ptr error;
    {
        const sys::lock held(mutex_);
        if (tasks_.empty()) return false;
        auto next = tasks_.begin();
        try {
            next = next_in_order();
        } catch (...) {
            error = std::current_exception();
        }
        take(next, into);
    }
    if (error) errors_.report(error_kind::hook_failed, "the custom queue's try_pop threw", "", error);
    return true;
}

/// Gives up the place if the user's queue throws.
bool custom_queue::offer_stand_in(task_map::iterator place, const task& work) {
    try {
        task token = task_access::bare(stand_in{place->first});
        if (!order_->try_push(token, task_access::options(work))) return false;
    } catch (...) {
        tasks_.erase(place);
        throw;
    }
    ++stand_ins_;
    return true;
}

/// The oldest task, if the user's queue names none.
ranked_queue::task_map::iterator custom_queue::next_in_order() {
    while (stand_ins_ > 0) {
        const task token = order_->try_pop();
        if (!token) break;
        --stand_ins_;
        const auto* named = task_access::target<stand_in>(token);
        const auto place = named != nullptr ? tasks_.find(named->ticket) : tasks_.end();
        if (place != tasks_.end()) return place;
    }
    return tasks_.begin();
}

/// No worker asks an empty queue for a task, so stand-ins left behind would take up the user's capacity for ever.
void custom_queue::on_emptied() noexcept {
    try {
        next_in_order();
    } catch (...) {
        // The next pop meets the same stand-ins, and reports what they throw.
    }
}

}  // namespace weir::detail
