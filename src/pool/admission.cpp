#include "pool/admission.hpp"

#include <chrono>

namespace weir::detail {
namespace {

/// Takes 6% off the `round-trip` benchmark, and 18% off `crowded-1`.
constexpr sys::spin_plan volunteer_spin = {std::chrono::nanoseconds(500), {}};

struct waking_submitter {
    sys::spin_history spins;
};

}  // namespace

[[gnu::noinline]] admission::verdict admission::admit(task& work, control seen) {
    return admit_inline(pool_, work, seen);
}

/// Gives the task to a new core worker or, where the pool prefers that to queueing, to an idle or an extra one.
[[gnu::noinline]] admission::start admission::bypass_queue(task& work, control seen) {
    const pool_limits sizes = pool_.limits();
    const start core = seen.workers() < sizes.core() ? workers_.start_worker(work, bound::core) : start::not_allowed;
    if (core == start::done) return core;
    if ((pool_.hands_off || sizes.threads_first()) && hand_to_idle_worker(work)) return start::done;
    return sizes.threads_first() && core != start::failed ? workers_.start_worker(work, bound::max) : core;
}

/// Never past a queued task.
bool admission::hand_to_idle_worker(task& work) noexcept {
    if (!pool_.queue->looks_empty()) return false;
    idle_set& idle = pool_.idle;
    if (!(pool_.hands_off && idle.hold_out(work, pool_.word.load().workers())) && !idle.give_to_idle_worker(work))
        return false;
    shared_counters::add(pool_.counters.unqueued);
    return true;
}

[[gnu::noinline]] admission::verdict admission::enqueue_slowly(task& work, bound wanted) {
    const sys::time_point expiry = task_access::expiry(work);
    receipt queued(work);
    // Only a custom queue needs the mark, and any other's is on the workers' cache line.
    const std::uint64_t taken = pool_.has_custom_queue ? pool_.queue->taken() : 0;
    if (pool_.hands_off || !pool_.queue->push(work, queued.ticket)) return overflow(work, wanted, taken);
    note_expiry(expiry, queued);
    return look_again(pool_, work, queued, wanted);
}

void admission::note_expiry(sys::time_point expiry, const receipt& queued) noexcept {
    if (expiry == sys::never || !pool_.can_fill) return;
    backlog_.dead().note(expiry, queued.ticket, queued.state);
    pool_.space_available.notify();  // a blocked submitter may now have less long to sleep
}

/// For a task that the queue refused. `taken` is the mark for task_queue::has_room().
[[gnu::noinline]] admission::verdict admission::overflow(task& work, bound wanted, std::uint64_t taken) {
    const start extra = workers_.start_worker(work, bound::max);
    if (extra == start::done) return verdict::accepted;
    const sys::time_point expiry = task_access::expiry(work);
    for (receipt queued(work); pool_.word.load().running();) {
        // The queue may have been full of dead tasks that another thread has taken out since. Looking for that room
        // in any other queue would keep a blocked submitter at the bound, where it should wait for a batch.
        if (!backlog_.reclaim_one() && !(pool_.can_fill && backlog_.dead().ever_any() && pool_.queue->has_room(taken)))
            return extra == start::failed ? verdict::no_thread : verdict::saturated;
        taken = pool_.queue->taken();
        if (!pool_.queue->push(work, queued.ticket)) continue;
        note_expiry(expiry, queued);
        return look_again(pool_, work, queued, wanted);
    }
    return verdict::shut_down;
}

admission::verdict admission::admit_beyond_bound(task& work) {
    if (pool_.word.load().stopped()) return verdict::shut_down;
    sys::step("queue beyond the bound");
    const sys::time_point expiry = task_access::expiry(work);
    receipt queued(work);
    const bool calls_thief = task_access::is_plumbing(work) && queued.state == nullptr;
    pool_.queue->push_beyond_bound(work, queued.ticket);
    note_expiry(expiry, queued);
    return look_again_beyond_bound(work, queued, calls_thief);
}

/// The second look, as in look_again(). After shutdown() a worker may still be started for a queued task, by a
/// compare-and-swap that excludes termination. So the task has a worker, or else is taken back.
admission::verdict admission::look_again_beyond_bound(task& work, const receipt& queued, bool for_another_worker) {
    sys::step("look again");
    const control seen = pool_.word.load();
    // A worker that queues the next step of a chain is about to take it, and after shutdown a new one would only leave.
    const bool own_next = !for_another_worker && !seen.running() && this_thread().pool_id == pool_.listing.id() &&
                          pool_.queue->size() <= 1;
    if (!seen.stopped() && !staff_for(work, queued, own_next ? bound::one : bound::before_queueing))
        return verdict::no_thread;
    if (pool_.word.load().stopped() && take_back(work, queued)) return verdict::shut_down;
    pool_.idle.ensure_searcher();
    return verdict::accepted;
}

/// Starts a worker for a task that is already queued. False if none can run it, and it has been taken back.
[[gnu::noinline]] bool admission::staff_for(task& work, receipt queued, bound wanted) {
    if (workers_.start_idle_worker(wanted) != start::failed) return true;
    const bool refused = pool_.word.load().workers() == 0 && take_back(work, queued);
    workers_.drop_stranded();
    return !refused;
}

/// A worker that is awake is often just about to come for the task, and a wake-up costs more than this wait.
[[gnu::noinline]] void admission::call_searcher_unless_one_comes() noexcept {
    const auto seen_to = [this] { return !pool_.idle.lacks_searcher() || pool_.queue->looks_empty(); };
    const bool one_is_awake = pool_.idle.parked() < pool_.word.load().workers();
    if (one_is_awake && sys::spin_until(seen_to, volunteer_spin, sys::per_thread<waking_submitter>().spins)) return;
    pool_.idle.ensure_searcher();
}

/// False if the task has already left the queue.
bool admission::take_back(task& work, receipt queued) {
    sys::step("take the task back");
    work = backlog_.take(queued.ticket, queued.state);
    if (!work) return false;
    if (future_state* state = task_access::state(work)) state->leave_home();
    shared_counters::subtract(pool_.counters.unqueued);
    return true;
}

admission::verdict admission::displace_oldest(task& work) {
    const sys::time_point expiry = task_access::expiry(work);
    receipt queued(work);
    task victim;
    if (!pool_.queue->displace(work, queued.ticket, victim)) return verdict::saturated;
    note_expiry(expiry, queued);
    // A shutdown that came meanwhile must not cost a second task, as long as a worker's last look will find this one.
    const control seen = pool_.word.load();
    const bool inherits_place = victim && !seen.stopped() && seen.workers() != 0;
    if (inherits_place) pool_.idle.ensure_searcher();
    const verdict outcome = inherits_place ? verdict::accepted : look_again(pool_, work, queued, bound::one);
    if (victim) pool_.drop(victim, cancel_reason::discarded);
    return outcome;
}

[[gnu::noinline]] void admission::warn_if_prioritised(const task& work) noexcept {
    if (task_access::priority(work) == 0 || warned_of_priority_.exchange(true)) return;
    pool_.errors->report(error_kind::misconfigured,
                         "a task has a priority, which this pool's queue ignores; use queue::priority()",
                         task_access::label(work).c_str());
}

reject_reason admission::reason_for(verdict refused) noexcept {
    if (refused == verdict::shut_down) return reject_reason::shut_down;
    return refused == verdict::no_thread ? reject_reason::no_thread : reject_reason::saturated;
}

}  // namespace weir::detail
