#include "core/deadline_clock.hpp"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <memory>
#include <optional>
#include <system_error>
#include <utility>
#include <vector>

#include "core/inline_redirect.hpp"
#include "sys/platform.hpp"
#include "timer/recent_timers.hpp"
#include "timer/relief_threads.hpp"
#include "timer/scheduler_core.hpp"
#include "timer/timer_queue.hpp"
#include "timer/timer_thread.hpp"

namespace weir::detail {
namespace {

/// The thread ends once it has had no deadline for this long.
constexpr std::chrono::seconds deadline_thread_linger(1);

/// Only a callback or continuation that is stuck, or has itself called exit(), takes this long.
constexpr std::chrono::seconds longest_wait_at_exit(2);

/// No program expects a signal on a thread that it knows nothing of.
thread_attributes deaf_to_signals() {
    thread_attributes attributes;
    for (int signal = 1; signal <= sys::limits().highest_signal; ++signal) {
        if (signal != SIGSEGV && signal != SIGFPE && signal != SIGILL) attributes.blocked_signals.push_back(signal);
    }
    return attributes;
}

/// One life of the deadline thread, which owns it.
struct deadline_thread {
    /// The thread's last act, if it is to be joined. Joining it then covers its relief threads too.
    void wind_up() {
        relief->await_termination(sys::never);
        relief.reset();
        wound_up.store(1);
        sys::wake_all(&wound_up);
    }

    /// Returns whether it did.
    bool join_by(sys::time_point limit) {
        while (wound_up.load() == 0) {
            if (!sys::wait(wound_up, 0, limit)) return false;
        }
        thread.join();
        return true;
    }

    const std::shared_ptr<const error_sink> errors = std::make_shared<error_sink>("deadline", nullptr);
    timer_thread thread{deaf_to_signals(), *errors};
    std::optional<relief_threads> relief{std::in_place, *errors, true};
    sys::word wound_up = 0;
};

using deadline_threads = std::vector<std::shared_ptr<deadline_thread>>;

struct process_deadlines {
    sys::stat_counter<scheduler_core*> manual;          // changed under the lock
    std::uint16_t forks = 0;                            // changed only while there is one thread
    alignas(sys::false_sharing_size) sys::mutex mutex;  // guards the rest
    timer_queue timers;
    deadline_thread* keeper = nullptr;
    deadline_threads* unjoined = nullptr;  // the keeper, and those before it; null if nothing will join them
    bool was_used = false;                 // since the thread last looked
    bool has_handlers = false;
};

process_deadlines& deadlines() noexcept {
    return sys::per_process<process_deadlines>();
}

recent_timers& recent_deadlines() noexcept {
    return sys::per_process<recent_timers>();
}

void forget_parents_deadlines() {
    process_deadlines& all = deadlines();
    std::construct_at(&all.mutex);
    std::construct_at(&recent_deadlines());
    all.timers = {};
    all.keeper = nullptr;
    all.unjoined = nullptr;
    ++all.forks;
}

/// At exit, or when a plug-in is unloaded. Its pools are closed by now, and no thread may stay in its code.
void end_deadline_threads() {
    process_deadlines& all = deadlines();
    std::unique_ptr<deadline_threads> unjoined;
    {
        const sys::lock held(all.mutex);
        unjoined.reset(std::exchange(all.unjoined, nullptr));
        all.keeper = nullptr;
        recent_deadlines().sweep_into(all.timers);  // so that a later deadline starts a thread
    }
    if (!unjoined) return;
    const sys::time_point limit = sys::now() + longest_wait_at_exit;
    for (const auto& each : *unjoined) {
        each->thread.wake();
        each->join_by(limit);
    }
}

void keep_deadlines(deadline_thread& own) noexcept {
    const inline_redirect::scope away(*own.relief);
    process_deadlines& all = deadlines();
    recent_timers& recent = recent_deadlines();
    for (;;) {
        timer_entry* due = nullptr;
        timer_thread::nap next;
        {
            const sys::lock held(all.mutex);
            if (all.keeper != &own) return;
            const sys::time_point now = sys::now();
            if (recent.next_sweep() <= now) recent.sweep_into(all.timers);
            timer_node* const first = all.timers.first();
            const sys::time_point next_look =
                std::min(recent.next_sweep(), first != nullptr ? first->deadline : sys::never);
            if (first != nullptr && first->deadline <= now) {
                all.timers.erase(*first);
                due = static_cast<timer_entry*>(first);
            } else if (std::exchange(all.was_used, false) || next_look != sys::never) {
                next = own.thread.plan_nap(next_look != sys::never ? next_look : now + deadline_thread_linger);
            } else {
                all.keeper = nullptr;
                return;
            }
        }
        sys::step(due != nullptr ? "fire a deadline" : "sleep until the next deadline");
        due != nullptr ? due->fire() : own.thread.take(next);
    }
}

/// With the lock.
void start_deadline_thread(process_deadlines& all) {
    if (!all.has_handlers) {
        sys::on_fork_in_child(forget_parents_deadlines);
        all.has_handlers = true;
    }
    const auto made = std::make_shared<deadline_thread>();
    if (all.unjoined == nullptr && sys::on_exit_or_unload(end_deadline_threads)) all.unjoined = new deadline_threads;
    const bool will_be_joined = all.unjoined != nullptr;
    if (will_be_joined) {
        std::erase_if(*all.unjoined,
                      [](const auto& each) { return each->wound_up.load() != 0 && each->join_by(sys::never); });
        all.unjoined->reserve(all.unjoined->size() + 1);
    }
    made->thread.start(task_access::bare([made, will_be_joined] {
        keep_deadlines(*made);
        if (will_be_joined) made->wind_up();
    }));
    if (will_be_joined) all.unjoined->push_back(made);
    all.keeper = made.get();
}

scheduler_core* share_manual_clock() noexcept {
    process_deadlines& all = deadlines();
    if (all.manual.load() == nullptr) return nullptr;
    const sys::lock held(all.mutex);
    return counted<scheduler_core>::share(all.manual.load()).leak();
}

}  // namespace

deadline_clock::deadline_clock() noexcept : manual_(share_manual_clock()) {}

deadline_clock::deadline_clock(const deadline_clock& other) noexcept
    : manual_(counted<scheduler_core>::share(other.manual_).leak()) {}

deadline_clock::~deadline_clock() {
    if (manual_ != nullptr) manual_->release();
}

sys::time_point deadline_clock::now() const noexcept {
    return manual_ != nullptr ? manual_->now() : sys::now();
}

/// Every task in a scope asks as it starts, and the quick clock takes 6% off the `timeout-unfired` benchmark.
bool deadline_clock::has_reached(sys::time_point deadline) const noexcept {
    constexpr std::chrono::milliseconds far_beyond_its_error(1);
    if (manual_ == nullptr && sys::quick_now() + far_beyond_its_error < deadline) return false;
    return now() >= deadline;
}

void deadline_clock::arm(timer_entry& entry, sys::time_point deadline) {
    if (manual_ != nullptr) return manual_->arm(entry, deadline);
    process_deadlines& all = deadlines();
    recent_timers& recent = recent_deadlines();
    entry.deadline = deadline;
    forks_ = all.forks;
    slot_ = recent.next_slot();
    if (recent.try_add(entry, slot_)) return;
    try {
        const sys::lock held(all.mutex);
        if (all.keeper == nullptr) start_deadline_thread(all);
        recent.add_to_queue(entry, slot_, all.timers);
        all.was_used = true;
        if (all.keeper->thread.bring_forward(all.timers.first()->deadline)) all.keeper->thread.wake();
    } catch (const std::system_error&) {
        throw rejected_error(reject_reason::no_thread, "deadline");
    }
}

bool deadline_clock::disarm(timer_entry& entry) noexcept {
    if (manual_ != nullptr) return manual_->disarm(entry);
    if (recent_deadlines().try_remove(entry, slot_)) return true;
    process_deadlines& all = deadlines();
    const sys::lock held(all.mutex);
    if (forks_ != all.forks || !timer_queue::is_queued(entry)) return false;
    all.timers.erase(entry);
    return true;
}

void deadline_clock::replace_with(scheduler_core& manual) noexcept {
    const sys::lock held(deadlines().mutex);
    deadlines().manual.store(&manual);
}

void deadline_clock::restore(const scheduler_core& manual) noexcept {
    const sys::lock held(deadlines().mutex);
    if (deadlines().manual.load() == &manual) deadlines().manual.store(nullptr);
}

}  // namespace weir::detail
