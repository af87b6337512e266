// How a task gets into a pool.
#include "pool/pool_core.hpp"

namespace weir::detail {

void pool_core::execute(task work, const task_options& /*options*/) {
    note_submission(work);
    const admission outcome = admit(work);
    if (outcome == admission::accepted) return;
    unqueued_.fetch_add(1, std::memory_order_relaxed);
    handle_refusal(work, outcome);
}

bool pool_core::try_execute(task& work, const task_options& /*options*/) {
    note_submission(work);
    if (admit(work) == admission::accepted) return true;
    unqueued_.fetch_add(1, std::memory_order_relaxed);
    rejected_.fetch_add(1, std::memory_order_relaxed);
    return false;
}

pool_core::admission pool_core::admit(task& work) {
    sys::step("read the control word");
    const control seen = control_.load();
    const pool_limits sizes = limits();
    if (!seen.running()) return admission::shut_down;

    start early = seen.workers() < sizes.core() ? start_worker(work, bound::core) : start::not_allowed;
    if (early == start::done) return admission::accepted;

    if ((hands_off_ || sizes.threads_first()) && hand_to_idle_worker(work)) return admission::accepted;
    if (sizes.threads_first() && early != start::failed) early = start_worker(work, bound::max);
    if (early == start::done) return admission::accepted;

    sys::step("offer to the queue");
    const future_state* state = task_access::state(work);
    if (queue_ticket ticket; !hands_off_ && queue_->push(work, ticket)) {
        return look_again(work, ticket, state, early == start::failed ? bound::one : bound::before_queueing);
    }

    const start late = start_worker(work, bound::max);
    if (late == start::done) return admission::accepted;
    if (!control_.load().running()) return admission::shut_down;
    return late == start::failed ? admission::no_thread : admission::saturated;
}

/// The second look. Pairs with try_retire() and with shutdown: each side writes its own variable and then reads the
/// other's, so at least one of them sees a task that would be left with no worker.
pool_core::admission pool_core::look_again(task& work, queue_ticket ticket, const future_state* state, bound wanted) {
    if (sys::enabled(sys::safeguard::second_look)) {
        sys::step("look again");
        const control seen = control_.load();
        if (!seen.running()) return take_back(work, ticket, state) ? admission::shut_down : admission::accepted;

        if (seen.workers() < limits().before_queueing() && start_idle_worker(wanted) == start::failed) {
            const bool refused = control_.load().workers() == 0 && take_back(work, ticket, state);
            drop_stranded();
            if (refused) return admission::no_thread;
        }
    }
    idle_.ensure_searcher();
    return admission::accepted;
}

/// False if the task has already left the queue.
bool pool_core::take_back(task& work, queue_ticket ticket, const future_state* state) {
    sys::step("take the task back");
    work = queue_->withdraw(ticket, state);
    if (!work) return false;
    unqueued_.fetch_sub(1, std::memory_order_relaxed);
    after_withdrawal();
    return true;
}

/// Never past a queued task.
bool pool_core::hand_to_idle_worker(task& work) noexcept {
    if (!hands_off_ && !queue_->empty()) return false;
    if (!idle_.hand_over(work)) return false;
    unqueued_.fetch_add(1, std::memory_order_relaxed);
    return true;
}

inline void pool_core::note_submission(task& work) {
    require_own_process();
    if (limits().measures_timings()) task_access::submitted_at(work) = sys::now();
    if (task_access::priority(work) != 0 && ignores_priority_ && !warned_of_priority_.exchange(true)) {
        errors_->report(error_kind::misconfigured,
                        "a task has a priority, which this pool's queue ignores; use queue::priority()",
                        task_access::label(work).c_str());
    }
}

rejected_error pool_core::rejection(admission outcome) const {
    if (outcome == admission::shut_down) return rejected_error(reject_reason::shut_down, name(), stats());
    return rejected_error(outcome == admission::no_thread ? reject_reason::no_thread : reject_reason::saturated, name(),
                          stats());
}

rejected_error pool_core::refusal() const {
    const control seen = control_.load();
    if (!seen.running()) return rejection(admission::shut_down);
    return rejection(seen.workers() == 0 ? admission::no_thread : admission::saturated);
}

}  // namespace weir::detail
