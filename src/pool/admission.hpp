// How a task gets into a pool. What every task passes through is here, to be inlined, and what few do is in the source.
#pragma once

#include <cstdint>

#include "pool/backlog.hpp"
#include "pool/pool_state.hpp"
#include "pool/worker_set.hpp"
#include "sys/platform.hpp"

namespace weir::detail {

/// A task is intact unless the verdict is `accepted`. The inlined functions are given the pool, whose address their
/// caller knows: the member would be loaded again after every atomic operation.
class admission {
public:
    enum class verdict : std::uint8_t { accepted, saturated, shut_down, no_thread };

    admission(pool_state& pool, backlog& queued, worker_set& workers) noexcept
        : pool_(pool), backlog_(queued), workers_(workers) {}

    /// Once for each user's task, before the rest.
    inline void note_submission(const pool_state& pool, task& work);
    /// A part of that.
    static void note_time(const pool_state& pool, task& work) noexcept {
        if (pool.limits().measures_timings()) [[unlikely]]
            task_access::submitted_at(work) = sys::quick_now();
    }

    static control first_look(const pool_state& pool) noexcept {
        sys::step("read the control word");
        return pool.word.load();
    }

    /// For new work.
    verdict admit(task& work) { return admit(work, first_look(pool_)); }
    /// The same after first_look(), for the function that every task passes through.
    [[gnu::always_inline]] inline verdict admit_inline(const pool_state& pool, task& work, control seen);
    /// Whether the task is plain, the queue a FIFO, and note_submission() would do nothing.
    [[gnu::always_inline]] inline static bool is_routine(const pool_state& pool, const task& work) noexcept;
    /// All that such a task needs. Having it apart takes 5% off the `empty-4` benchmark.
    [[gnu::always_inline]] inline verdict admit_routine(const pool_state& pool, task& work);
    /// For work that was admitted before, or that waits for room in the queue itself. A shutdown lets it in too, for as
    /// long as the pool is still running tasks.
    verdict admit_beyond_bound(task& work);
    /// The second look alone, for a task that a worker has put in its own deque. False if that finds nothing to do.
    [[gnu::always_inline]] inline static bool needs_confirming(const pool_state& pool) noexcept;
    /// Otherwise this does it. False if the task has been taken back.
    bool confirm(const pool_state& pool, task& back, const future_state* state, queue_ticket ticket) {
        return look_again(pool, back, {state, ticket}, bound::before_queueing) == verdict::accepted;
    }
    /// The way in for overload::discard_oldest.
    verdict displace_oldest(task& work);

    [[nodiscard]] static reject_reason reason_for(verdict refused) noexcept;

private:
    using bound = worker_set::bound;
    using start = worker_set::start;

    /// What must be known of a task after the queue has it.
    struct receipt {
        explicit receipt(const task& work) noexcept : state(task_access::state(work)) {}
        receipt(const future_state* its_state, queue_ticket given) noexcept : state(its_state), ticket(given) {}
        const future_state* state;
        queue_ticket ticket;
    };

    verdict admit(task& work, control seen);
    void warn_if_prioritised(const task& work) noexcept;
    start bypass_queue(task& work, control seen);
    bool hand_to_idle_worker(task& work) noexcept;
    verdict enqueue_slowly(task& work, bound wanted);
    verdict overflow(task& work, bound wanted, std::uint64_t taken = 0);
    void note_expiry(sys::time_point expiry, const receipt& queued) noexcept;
    [[gnu::always_inline]] inline verdict look_again(const pool_state& pool, task& work, const receipt& queued,
                                                     bound wanted);
    verdict look_again_beyond_bound(task& work, const receipt& queued, bool for_another_worker);
    void call_searcher_unless_one_comes() noexcept;
    // By value, so that a task that needs neither keeps its receipt in registers.
    bool staff_for(task& work, receipt queued, bound wanted);
    bool take_back(task& work, receipt queued);

    pool_state& pool_;
    backlog& backlog_;
    worker_set& workers_;
    sys::stat_counter<bool> warned_of_priority_ = false;
};

[[gnu::always_inline]] inline void admission::note_submission(const pool_state& pool, task& work) {
    pool.require_own_process();
    note_time(pool, work);
    if (task_access::has_extras(work) && pool.ignores_priority) [[unlikely]]
        warn_if_prioritised(work);
}

inline bool admission::is_routine(const pool_state& pool, const task& work) noexcept {
    return task_access::is_plain(work) && pool.fifo != nullptr && !pool.listing.inherited() &&
           !pool.limits().measures_timings();
}

inline admission::verdict admission::admit_routine(const pool_state& pool, task& work) {
    if (const control seen = first_look(pool); !pool.settings.is_usual(seen)) [[unlikely]]
        return admit(work, seen);
    sys::step("offer to the queue");
    constexpr bound wanted = bound::before_queueing;
    queue_ticket ticket;
    const bool pushed = pool.fifo->push_for(nullptr, work, ticket);
    return pushed ? look_again(pool, work, {nullptr, ticket}, wanted) : overflow(work, wanted);
}

inline admission::verdict admission::admit_inline(const pool_state& pool, task& work, control seen) {
    start early = start::not_allowed;
    if (!pool.settings.is_usual(seen)) [[unlikely]] {
        if (!seen.running()) return verdict::shut_down;
        early = bypass_queue(work, seen);
        if (early == start::done) return verdict::accepted;
    }

    sys::step("offer to the queue");
    const bound wanted = early == start::failed ? bound::one : bound::before_queueing;
    if (task_access::has_own_extras(work) || (pool.fifo == nullptr && (pool.hands_off || pool.has_custom_queue)))
        [[unlikely]]
        return enqueue_slowly(work, wanted);
    receipt queued(work);
    const bool pushed =
        pool.fifo != nullptr ? pool.fifo->fifo_queue::push(work, queued.ticket) : pool.queue->push(work, queued.ticket);
    return pushed ? look_again(pool, work, queued, wanted) : overflow(work, wanted);
}

/// The second look. Pairs with try_retire() and with shutdown: each side writes its own variable and then reads the
/// other's, so at least one of them sees a task that would be left with no worker.
inline admission::verdict admission::look_again(const pool_state& pool, task& work, const receipt& queued,
                                                bound wanted) {
    if (sys::enabled(sys::safeguard::second_look)) {
        sys::step("look again");
        const control seen = pool.word.load();
        if (!pool.settings.is_usual(seen)) [[unlikely]] {
            if (!seen.running()) return take_back(work, queued) ? verdict::shut_down : verdict::accepted;
            if (seen.workers() < pool.limits().before_queueing() && !staff_for(work, queued, wanted))
                return verdict::no_thread;
        }
    }
    if (pool.idle.lacks_searcher()) [[unlikely]]
        call_searcher_unless_one_comes();
    return verdict::accepted;
}

/// What look_again() tests. A tree's pool often has a spare, and so a control word that is not the usual one.
inline bool admission::needs_confirming(const pool_state& pool) noexcept {
    sys::step("look again");
    if (const control seen = pool.word.load(); !pool.settings.is_usual(seen)) {
        if (!seen.running() || seen.workers() < pool.limits().before_queueing()) return true;
    }
    return pool.idle.lacks_searcher();
}

}  // namespace weir::detail
