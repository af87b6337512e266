// What a worker does while it has no task. The words are defined in idle_set.hpp.
#include <chrono>
#include <utility>

#include "pool/worker.hpp"
#include "sys/pacing.hpp"

namespace weir::detail {
namespace {

/// About what it takes to wake a sleeping thread: see the `floors` benchmark.
constexpr std::chrono::microseconds search_limit(20);

/// The submitter may have to wake first. With the extra searcher, this takes 3% off the `ordered-map` benchmark.
constexpr std::chrono::microseconds expecting_limit(60);

/// A worker that keeps up with a stream of tasks would take the submitter's cache lines away after every push. Looking
/// this rarely lets them arrive in batches.
constexpr std::chrono::nanoseconds stream_interval(2000);

}  // namespace

/// Whether the current task returns to this worker's loop by way of runners alone, and so to no user's code.
bool worker::is_in_outermost_task() const noexcept {
    std::size_t runners = 0;
    for (const task_run* run = thread_->frame->rules.run->outer(); run != nullptr; run = run->outer(), ++runners) {
        if (!run->is_runner()) return false;
    }
    return runners == nested_;
}

void worker::start_finishing() noexcept {
    if (finishing_ || has_mail_ || !waits_for_hand_over() || !is_in_outermost_task() || !queue_.looks_empty()) return;
    finishing_ = true;
    pool_.idle.start_finishing(sleeper_);
}

bool worker::stop_finishing() noexcept {
    if (!std::exchange(finishing_, false)) return false;
    pool_.idle.stop_finishing(sleeper_);
    task given = std::move(sleeper_.mailbox);
    if (!given) return true;
    // It was promised a free worker, which this no longer is. If nothing else will take it, it is this one's next.
    caught([&] {
        admission& way_in = core_->way_in;
        if (way_in.admit(given) == admission::verdict::accepted ||
            way_in.admit_beyond_bound(given) == admission::verdict::accepted) {
            shared_counters::subtract(pool_.counters.unqueued);
        }
    });
    sleeper_.mailbox = std::move(given);
    has_mail_ = static_cast<bool>(sleeper_.mailbox);
    return true;
}

/// Goes from finishing to parked in one step if it can, so that there is no moment at which it is not free. Returns as
/// await_task() does.
[[gnu::noinline]] bool worker::finish(task& next) {
    idle_since_ = sys::never;
    has_mail_ = false;
    if (finishing_) {
        if (queue_.looks_empty() && !should_leave(pool_.word.load())) return await_call(next);
        finishing_ = false;
        pool_.idle.stop_finishing(sleeper_);
    }
    next = std::move(sleeper_.mailbox);
    if (next) stop_searching();
    return static_cast<bool>(next);
}

/// True with a task that was handed over, and false if it is time to look at the pool again. Submitters find only
/// parked workers, so in a pool that hands tasks over a worker does its spinning parked.
[[gnu::noinline]] bool worker::await_task(task& into) {
    last_end_ = sys::never;
    return !search() && await_call(into);
}

bool worker::await_call(task& into) {
    if (!park()) return false;
    into = std::move(sleeper_.mailbox);
    searching_ = !into;
    if (searching_) return false;
    // This worker may have parked as the last searcher, after a push that counted on it.
    if (!queue_.empty()) pool_.idle.ensure_searcher();
    return true;
}

/// Returns whether the queue is worth another look.
bool worker::search() noexcept {
    if (waits_for_hand_over()) return false;
    const bool expects_task = std::exchange(expects_task_, false);
    if (!searching_ && !pool_.idle.try_start_search(expects_task)) return false;
    searching_ = true;
    const bool streaming = tasks_begun_ - std::exchange(tasks_at_last_search_, tasks_begun_) > 1;
    const sys::spin_plan plan = {expects_task ? expecting_limit : search_limit,
                                 streaming ? stream_interval : std::chrono::nanoseconds()};
    return sys::spin_until([this] { return !queue_.looks_empty(); }, sys::paced(plan, queue_.batch()), spins_);
}

/// Submitters woke nobody while this worker searched, so it passes the search on if they have queued more.
void worker::stop_searching() noexcept {
    if (!std::exchange(searching_, false)) return;
    if (pool_.idle.stop_search() && !queue_.empty()) pool_.idle.ensure_searcher();
}

/// A thread that waited for a task often takes this worker's core as it wakes, and submits another. It then finds a
/// searcher, and wakes no second worker: a quarter of the `one-core-round-trip` benchmark.
void worker::wake_as_searcher() noexcept {
    searching_ = !waits_for_hand_over() && pool_.idle.try_start_search();
    sys::wake_all(std::exchange(waiters_, nullptr));
}

/// Returns with a task in the mailbox, or else as a searcher. False if instead it has tried to retire, and is neither.
bool worker::park() {
    queue_.trim();
    sys::step("park");
    // Straight after one offer, the submitter is still reading that it was taken.
    if (pool_.hands_off && !took_offer_) pool_.idle.prefetch_offer();
    took_offer_ = !pool_.idle.park(sleeper_, std::exchange(searching_, false), std::exchange(finishing_, false));
    if (took_offer_) return true;
    if (pool_.hands_off) pool_.space_available.notify();
    pool_.idle_or_terminated.notify();

    const bool called_soon = waits_for_hand_over() && queue_.empty() &&
                             sys::spin_until([this] { return sleeper_.disturbed(); }, {search_limit, {}}, spins_);
    for (bool called = called_soon && sleeper_.sleep_until(sys::never); !called;) {
        if (idle_since_ == sys::never) idle_since_ = sys::now();
        const control seen = pool_.word.load();
        if (!queue_.empty() || !seen.running()) break;
        if (should_leave(seen)) {
            if (!pool_.hands_off) break;
            if (retire_while_parked(seen)) return false;
            called = sleeper_.is_called();
            continue;
        }
        called = sleeper_.sleep_until(expiry(seen));
    }
    pool_.idle.unpark(sleeper_);
    return true;
}

/// With no queue, a worker that was still counted and no longer parked would have a task refused for nothing. False if
/// it is still parked, or has been called.
bool worker::retire_while_parked(control seen) noexcept {
    if (!pool_.idle.unpark_to(sleeper_, [&] { return pool_.word.try_remove_worker(seen); })) return false;
    searching_ = true;
    stop_searching();
    retired_ = core_->workers.finish_retiring(seen);
    return true;
}

sys::time_point worker::expiry(control seen) const noexcept {
    if (!pool_.limits().may_time_out(seen)) return sys::never;
    return deadline_after(idle_since_, pool_.settings.keep_alive());
}

}  // namespace weir::detail
