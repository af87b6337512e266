#include "pool/elastic_size.hpp"

#include <weir/detail/pool/pool_access.hpp>
#include <weir/thread.hpp>

#include <algorithm>
#include <chrono>

#include "pool/pool_core.hpp"
#include "pool/sizer.hpp"
#include "pool/worker_sampler.hpp"

namespace weir::detail {
namespace {

/// How long a spare is kept after it was last needed. Tasks that block often would otherwise cost a thread each.
constexpr std::chrono::milliseconds spares_linger(20);
/// After a glance that found the CPUs busy, so that glances take at most a fifth of a submitter's time.
constexpr std::chrono::microseconds pause_between_glances(200);
constexpr std::chrono::milliseconds pause_after_failed_start(100);

sys::time_point::rep ticks_after(duration delay) noexcept {
    return (sys::now() + delay).time_since_epoch().count();
}

}  // namespace

elastic_size::elastic_size(pool_core& core, pool_state& pool) noexcept : core_(core), pool_(pool) {
    pool_.idle.report_to(*this);
    if (pool_.limits().adaptive()) pool_.idle.set_alarm();
}

void elastic_size::review() noexcept {
    if (!pool_.limits().adaptive() && (!has_spares_ || blocked_.load() == 0)) return;
    pool_.idle.set_alarm();
    if (!pool_.queue->empty()) pool_.idle.ensure_searcher();
}

/// The alarm is cleared before each of its two reasons is read, and each is written before the alarm is set.
void elastic_size::on_alarm() noexcept {
    if (!may_replace_one()) pool_.idle.clear_alarm();
    if (may_replace_one()) {
        pool_.idle.set_alarm();
        start_replacements();
    }
    if (pool_.limits().adaptive()) call_sizer();
}

/// In a tree of groups some worker is nearly always blocked, so once each has its spare, pushes must not be slowed.
/// That takes a quarter off the `group-fibonacci` benchmark.
bool elastic_size::may_replace_one() const noexcept {
    if (blocked_.load() == 0) return false;
    const pool_limits sizes = pool_.limits();
    return sizes.adaptive() || (has_spares_ && pool_.word.load().workers() < size_with_replacements(sizes));
}

void elastic_size::call_sizer() noexcept {
    sizer_state was = sizer_.load();
    if (was == sizer_state::awake) return;
    if (was == sizer_state::absent && ticks_after({}) < next_sizer_start_.load()) return pool_.idle.set_alarm();
    was = sizer_.exchange(sizer_state::awake);
    if (was == sizer_state::asleep) sizer_news_.notify();
    while (was == sizer_state::absent) {
        const sizer::start outcome = sizer::launch(core_);
        if (outcome == sizer::start::done) return;
        if (outcome == sizer::start::failed) next_sizer_start_.store(ticks_after(pause_after_failed_start));
        sizer_.store(sizer_state::absent);
        pool_.idle.set_alarm();
        // A worker may have come meanwhile, and with it a call that relied on this one.
        if (outcome == sizer::start::failed || pool_.word.load().workers() == 0) return;
        was = sizer_.exchange(sizer_state::awake);
        if (was == sizer_state::asleep) sizer_news_.notify();
    }
}

void elastic_size::note_blocked() noexcept {
    blocked_.fetch_add(1);
    // The child of a task that called fork() has a copy of the queue, whose tasks are the parent's to run.
    if (!replaces_blocked() || pool_.listing.inherited()) return;
    pool_.idle.set_alarm();
    if (!pool_.queue->empty()) pool_.idle.ensure_searcher();
}

void elastic_size::note_unblocked() noexcept {
    if (has_spares_ && pool_.word.load().workers() > pool_.limits().max()) {
        if (const std::size_t blocked = blocked_.load(); blocked >= spares_kept()) {
            recently_blocked_.store(blocked);
            spares_stay_until_.store(ticks_after(spares_linger));
        }
    }
    blocked_.fetch_sub(1);
}

std::size_t elastic_size::spares_kept() const noexcept {
    return ticks_after({}) < spares_stay_until_.load() ? recently_blocked_.load() : 0;
}

void elastic_size::start_replacements() noexcept {
    for (std::size_t wanted = pool_.queue->settled_size(); wanted > 0; --wanted) {
        const worker_set::start outcome = core_.workers.start_idle_worker(worker_set::bound::replacing_blocked);
        if (outcome == worker_set::start::failed) core_.workers.drop_stranded();
        if (outcome != worker_set::start::done) return;
        note_added(resize_reason::blocking);
    }
}

std::size_t elastic_size::size_with_replacements(pool_limits sizes) const noexcept {
    if (!has_spares_ && !sizes.adaptive()) return sizes.before_queueing();
    const std::size_t most = sizes.adaptive() ? ceiling(sizes) : sizes.max() + pool_access::most_spares;
    return std::min({sizes.before_queueing() + blocked_.load(), most, std::size_t{control::most_workers}});
}

std::size_t elastic_size::ceiling(pool_limits sizes) const noexcept {
    return std::min(std::max(ceiling_.load(), sizes.before_queueing()), sizes.max());
}

bool elastic_size::is_surplus(control seen, pool_limits sizes) const noexcept {
    if (sizes.adaptive()) return seen.workers() > ceiling(sizes);
    if (seen.workers() <= sizes.max()) return false;
    const std::size_t spares = seen.workers() - sizes.max();
    return !has_spares_ || (spares > blocked_.load() && spares > spares_kept());
}

bool elastic_size::wants_worker_for_refused_task() noexcept {
    const std::size_t workers = pool_.word.load().workers();
    const pool_limits sizes = pool_.limits();
    if (workers < sizes.before_queueing()) return true;
    const bool replaces_one = workers < size_with_replacements(sizes);
    refused_.fetch_add(replaces_one ? one_replacement + 1 : 1);
    call_sizer();
    return replaces_one || (workers < ceiling(sizes) && !cpus_full_.load() && glance_finds_free_cpus(workers));
}

bool elastic_size::glance_finds_free_cpus(std::size_t workers) noexcept {
    if (workers < cpus()) return true;
    if (ticks_after({}) < next_glance_.load()) return false;
    const worker_sample sample = worker_sampler::glance(pool_.workers, glances_.fetch_add(1));
    if (sample.seen == 0) return workers < 2 * std::max(cpus(), workers_at_last_look_.load());
    if (room_by_states(sample, static_cast<double>(workers), static_cast<double>(cpus()), 0) > 1) return true;
    next_glance_.store(ticks_after(pause_between_glances));
    return false;
}

std::size_t elastic_size::cpus() noexcept {
    if (cpus_.load() == 0) {
        std::size_t count = 1;
        caught([&] { count = available_cpus(); });
        const std::vector<int>& allowed = pool_.options.thread_attributes.affinity;
        cpus_.store(allowed.empty() ? count : std::min(count, allowed.size()));
    }
    return cpus_.load();
}

void elastic_size::note_added(resize_reason reason) noexcept {
    const std::size_t workers = pool_.word.load().workers();
    if (workers > pool_.limits().before_queueing()) log_.add(workers - 1, workers, reason);
}

void elastic_size::note_vacancy() noexcept {
    if (has_spares_ && blocked_.load() != 0) pool_.idle.set_alarm();
}

void elastic_size::note_retired(control before) noexcept {
    const pool_limits sizes = pool_.limits();
    if (!before.running() || !replaces_blocked() || (sizes.adaptive() && is_surplus(before, sizes))) return;
    log_.add(before.workers(), before.workers() - 1, resize_reason::idle);
}

}  // namespace weir::detail
