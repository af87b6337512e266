#include "pool/pool_core.hpp"

#include <algorithm>
#include <utility>

#include "pool/worker.hpp"

namespace weir::detail {

std::shared_ptr<pool_core> pool_core::make(pool_options options) {
    const pool_settings settings = checked_settings(options);
    if (options.name.empty()) options.name = next_pool_name();
    options.on_overload = overload::reject;  // a handler lives in the settings alone, and dies when it is replaced
    auto sink = std::make_shared<error_sink>(options.name, options.on_error);
    auto pool = std::make_shared<pool_core>(settings, std::move(options), std::move(sink));
    pool->state.listing.publish(pool);
    pool->warn_if_max_is_unreachable(settings);
    return pool;
}

pool_core::pool_core(const pool_settings& settings, pool_options options, std::shared_ptr<const error_sink> sink)
    : executor_state(nullptr, sink.get()), state(*this, settings, std::move(options), std::move(sink)) {}

void pool_core::execute(task work, const task_options& /*options*/) {
    admission::is_routine(state, work) ? execute_routine(work) : execute_any(work);
}

[[gnu::noinline]] void pool_core::execute_routine(task& work) {
    const admission::verdict outcome = way_in.admit_routine(state, work);
    if (outcome != admission::verdict::accepted) [[unlikely]]
        overload_.handle(work, outcome);
}

[[gnu::noinline]] void pool_core::execute_any(task& work) {
    way_in.note_submission(state, work);
    if (task_access::has_own_extras(work)) [[unlikely]]
        note_plumbing(work);
    const admission::verdict outcome = way_in.admit_inline(state, work, admission::first_look(state));
    if (outcome != admission::verdict::accepted) [[unlikely]]
        overload_.handle(work, outcome);
}

bool pool_core::try_execute(task& work, const task_options& options) {
    way_in.note_submission(state, work);
    if (options.arrival == arrival::resumed && state.can_fill) task_access::mark_admitted(work);
    if (task_access::has_own_extras(work)) [[unlikely]]
        note_plumbing(work);
    const admission::verdict outcome = way_in.admit_inline(state, work, admission::first_look(state));
    return outcome == admission::verdict::accepted || overload_.take_anyway(work, outcome, options.arrival);
}

[[gnu::noinline]] void pool_core::note_plumbing(const task& work) noexcept {
    if (!task_access::is_plumbing(work)) return watch_for_timeout(work);
    shared_counters::add(state.counters.plumbing);
    if (task_access::state(work) == nullptr) shared_counters::add(state.counters.thief_calls);
}

rejected_error pool_core::refusal() const {
    const control seen = state.word.load();
    if (!seen.running()) return state.rejection(reject_reason::shut_down);
    return state.rejection(seen.workers() == 0 ? reject_reason::no_thread : reject_reason::saturated);
}

std::size_t pool_core::concurrency() const noexcept {
    const pool_limits now = state.limits();
    const std::size_t usual = state.hands_off ? now.max() : now.before_queueing();
    return usual == control::most_workers ? 0 : usual;
}

void pool_core::note_dropped() noexcept {
    shared_counters::add(state.counters.unqueued);
    shared_counters::add(state.counters.dropped);
}

bool pool_core::run_here(task& work) {
    const bool counts = !task_access::is_plumbing(work);
    if (worker* const self = worker::current(*this)) {
        if (counts) add_own(self->record().let_through);
        self->run_nested(work);
        return true;
    }
    const auto alive = shared_from_this();
    if (!life.run_on_caller(work)) return false;
    if (counts) shared_counters::add(state.counters.unqueued);
    return true;
}

void pool_core::run_claimed(task& work) {
    if (worker* const self = worker::current(*this)) return self->run_nested(work);
    life.run_on_caller(work);
}

void pool_core::withdraw(future_state& queued_task) noexcept {
    task unneeded = claim(queued_task);
    if (!unneeded) return;
    queued_task.drop_unrun(cancel_reason::requested);
    queued.bury(unneeded);
}

void pool_core::on_cancelled(future_state& queued_task) noexcept {
    if (!state.can_fill) return;
    queued.dead().note(dead_tasks::already, queued_task.ticket(), &queued_task);
    state.space_available.notify();
}

void pool_core::reconfigure(const pool_changes& changes) {
    const auto [before, after] = state.settings.change(changes);
    state.idle.nudge_all();
    state.space_available.notify();
    state.queue->trim();
    warn_if_max_is_unreachable(after);
    size.review();

    const std::size_t raised_by = after.core_threads - std::min(after.core_threads, before.core_threads);
    std::size_t wanted = std::min(raised_by, state.queue->settled_size());
    while (wanted > 0 && workers.prestart_core_thread()) --wanted;
}

void pool_core::warn_if_max_is_unreachable(const pool_settings& settings) noexcept {
    if (!never_reaches_max(settings) || warned_of_max_.exchange(true)) return;
    errors()->report(error_kind::misconfigured,
                     "max_threads will never be reached, because a pool grows past core_threads only when its queue is "
                     "full, and this one is unbounded; use growth::threads_first, or a queue with a bound");
}

}  // namespace weir::detail
