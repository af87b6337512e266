#include "pool/idle_set.hpp"

#include <chrono>
#include <memory>
#include <utility>

namespace weir::detail {
namespace {

/// Enough for a worker to come back from a short task, and far less than a wake-up or a new thread costs.
constexpr sys::spin_plan offer_spin = {std::chrono::microseconds(1), {}};

struct offering_submitter {
    sys::spin_history spins;
};

}  // namespace

bool sleeper::sleep_until(sys::time_point deadline) noexcept {
    std::uint32_t signal = signal_.load();
    if (signal == watching && signal_.compare_exchange_strong(signal, asleep)) {
        sys::wait(signal_, asleep, deadline);
        signal = asleep;
    }
    // The signal is cleared before the caller looks at the pool again, so a later nudge is not lost.
    while (signal != called && !signal_.compare_exchange_strong(signal, watching)) continue;
    return signal == called;
}

bool idle_set::try_start_search(bool expects_task) noexcept {
    const std::size_t most = most_searchers_ + (expects_task ? 1 : 0);
    for (std::uint64_t counts = counts_.load(); counts % one_parked < most;) {
        if (counts_.compare_exchange_strong(counts, counts + one_searcher)) return true;
    }
    return false;
}

void idle_set::link(sleeper*& newest, sleeper& worker) noexcept {
    worker.newer_ = nullptr;
    worker.older_ = std::exchange(newest, &worker);
    if (worker.older_ != nullptr) worker.older_->newer_ = &worker;
}

void idle_set::unlink(sleeper*& newest, sleeper& worker) noexcept {
    (worker.newer_ != nullptr ? worker.newer_->older_ : newest) = worker.older_;
    if (worker.older_ != nullptr) worker.older_->newer_ = worker.newer_;
}

void idle_set::start_finishing(sleeper& worker) noexcept {
    const sys::lock held(mutex_);
    worker.finishing_ = true;
    link(newest_finishing_, worker);
}

void idle_set::stop_finishing(sleeper& worker) noexcept {
    const sys::lock held(mutex_);
    end_finishing(worker);
}

/// With the lock.
void idle_set::end_finishing(sleeper& worker) noexcept {
    if (std::exchange(worker.finishing_, false)) unlink(newest_finishing_, worker);
}

bool idle_set::park(sleeper& worker, bool was_searching, bool was_finishing) noexcept {
    const sys::lock held(mutex_);
    // Only then is the mailbox read, which would fetch its cache line twice.
    bool has_mail = was_finishing && worker.mailbox;
    if (was_finishing) end_finishing(worker);
    if (!has_mail && std::exchange(offered_, false)) {
        offer_.take(worker.mailbox);
        has_mail = true;
    }
    if (has_mail) {
        if (was_searching) counts_.fetch_sub(one_searcher);
        return false;
    }
    worker.signal_.store(sleeper::watching, std::memory_order_relaxed);  // other threads touch it only under the lock
    link(newest_, worker);
    counts_.fetch_add(one_parked - (was_searching ? one_searcher : 0));
    return true;
}

void idle_set::unpark(sleeper& worker) noexcept {
    if (worker.signal_.load() == sleeper::called) return;
    const sys::lock held(mutex_);
    if (worker.signal_.load() != sleeper::called) call(worker);
}

/// With the lock. Returns the word to wake once that is released, or null. The worker may be gone by then.
const sys::word* idle_set::call(sleeper& worker) noexcept {
    unlink(newest_, worker);
    counts_.fetch_sub(one_parked - (worker.mailbox ? 0 : one_searcher));
    sys::word* signal = &worker.signal_;
    return signal->exchange(sleeper::called) == sleeper::asleep ? signal : nullptr;
}

void idle_set::call_searcher() noexcept {
    sys::step("wake a worker");
    const sys::word* to_wake = nullptr;
    bool unattended = false;
    {
        const sys::lock held(mutex_);
        if (!needs_searcher(counts_.load())) return;
        unattended = newest_ == nullptr;
        if (!unattended) to_wake = call(*newest_);
    }
    if (unattended) lookout_->on_alarm();
    if (to_wake != nullptr) sys::wake_one(to_wake);
}

bool idle_set::give_to_idle_worker(task& work) noexcept {
    if (parked() != 0) sys::step("wake a worker");
    const sys::word* to_wake = nullptr;
    {
        const sys::lock held(mutex_);
        sleeper* const chosen = newest_ != nullptr ? newest_ : newest_finishing_;
        if (chosen == nullptr) return false;
        std::construct_at(&chosen->mailbox, std::move(work));  // an assignment would fetch its cache line twice
        if (chosen == newest_) {
            to_wake = call(*chosen);
        } else {
            end_finishing(*chosen);
        }
    }
    if (to_wake != nullptr) sys::wake_one(to_wake);
    return true;
}

/// With the lock. Whether some worker is awake, but not the one that give_to_idle_worker() would pick.
bool idle_set::needs_offer(std::size_t workers) const noexcept {
    return parked() < workers && (newest_ == nullptr || newest_->signal_.load() == sleeper::asleep);
}

/// A worker that parks and is called crosses between the cores twice, and here once: 30% of the `handoff` benchmark.
bool idle_set::hold_out(task& work, std::size_t workers) noexcept {
    task_offer::receipt posted = 0;
    {
        const sys::lock held(mutex_);
        offer_.prefetch();
        if (offered_ || !needs_offer(workers)) return false;
        offered_ = true;
        posted = offer_.post(work);
    }
    const auto taken = [&] { return offer_.is_gone(posted); };
    if (sys::spin_until(taken, offer_spin, sys::per_thread<offering_submitter>().spins)) return true;
    const sys::lock held(mutex_);
    if (taken()) return true;
    offered_ = false;
    offer_.take(work);
    return false;
}

void idle_set::nudge_all() noexcept {
    lookout_->on_nudge();
    // The caller has made its change, and a worker that parks after this load will see it.
    if (parked() == 0) return;
    const sys::lock held(mutex_);
    for (sleeper* worker = newest_; worker != nullptr; worker = worker->older_) {
        if (worker->signal_.exchange(sleeper::nudged) == sleeper::asleep) sys::wake_one(&worker->signal_);
    }
}

}  // namespace weir::detail
