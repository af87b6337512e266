// A worker's life, and how it takes and runs tasks. What every task passes through is inlined into the two loops.
#include "pool/worker.hpp"

#include <algorithm>
#include <utility>

#include "core/scoped_value.hpp"
#include "core/worker_spares.hpp"
#include "pool/paced_run.hpp"

namespace weir::detail {
namespace {

/// How many tasks may be nested on one stack. A level takes under a kilobyte of weir's, and the rest is the task's.
std::size_t most_nested(std::size_t stack_size) noexcept {
    constexpr std::size_t bytes_for_each = 8192;
    constexpr std::size_t most = 256;
    return stack_size == 0 ? most : std::clamp<std::size_t>(stack_size / bytes_for_each, 4, most);
}

}  // namespace

worker::worker(std::shared_ptr<pool_core> pool, thread_info info, task& first, std::shared_ptr<stack_relay> relay)
    : core_(std::move(pool)),
      pool_(core_->state),
      queue_(*pool_.queue),
      fifo_(pool_.fifo),
      info_(std::move(info)),
      record_(pool_.workers.enrol(info_.index)),
      watches_tasks_(pool_.options.hooks.before_task || pool_.options.hooks.after_task || pool_.delayed != nullptr),
      most_nested_(most_nested(pool_.options.thread_attributes.stack_size)),
      first_(&first),
      relay_(std::move(relay)) {}

void worker::started(thread handle) noexcept {
    handle_ = std::move(handle);
    sleeper_.mailbox = std::move(*std::exchange(first_, nullptr));
    pool_.workers.note_started(pool_.word);
}

void worker::run() {
    thread_ = &this_thread();
    thread_->host = this;
    thread_->pool_id = pool_.listing.id();
    record_.os_id.store(sys::thread_id());
    worker_spares spares(*core_);
    if (pool_.stealing != nullptr) thread_->deque = pool_.stealing->attach(*core_);
    try {
        const run_frame working(nullptr, {core_.get(), pool_.errors.get()}, *thread_);
        pool_.call_hook(pool_.options.hooks.thread_start, "the thread_start hook threw", "", info_);
        relay_ ? run_relayed() : work();
    } catch (...) {
        // A task or hook has ended this thread, with pthread_exit() or the like.
        if (record_.busy()) add_own(record_.completed);
        record_.show_idle();
        if (waiters_ != nullptr) sys::wake_all(waiters_);
        stop_finishing();
        pool_.indices.give_back(index_);
        if (!relay_ && !core_->workers.launch_worker(sleeper_.mailbox)) core_->workers.give_up_place(sleeper_.mailbox);
        leave();
        throw;
    }
    leave();
}

/// Returns once this worker's place in the count has been given up or handed on.
void worker::work() {
    for (task current = std::move(sleeper_.mailbox); current || (!retired_ && next_task(current));) {
        const bool unhandled = needs_only_calling(current) ? run_plain_tasks(current) : run_task(current, &waiters_);
        record_.show_idle();
        if (waiters_ != nullptr) wake_as_searcher();
        if (finishing_ || has_mail_) [[unlikely]] {
            if (!finish(current) && !retired_) look_for_task(current);
        } else if (unhandled && pool_.options.replace_worker_on_error && hand_place_on()) {
            return;
        }
    }
}

/// False once this worker has retired.
[[gnu::always_inline]] inline bool worker::next_task(task& into) {
    idle_since_ = sys::never;
    return look_for_task(into);
}

[[gnu::always_inline]] inline bool worker::look_for_task(task& into) {
    for (;;) {
        sys::step("read the control word");
        if (const control seen = pool_.word.load(); should_leave(seen)) [[unlikely]] {
            stop_searching();
            pool_.indices.give_back(index_);
            retired_ = core_->workers.try_retire(seen);
            if (retired_) return false;
        } else if (take_queued(into) || await_task(into)) [[likely]] {
            return true;
        } else if (retired_) {
            return false;
        }
    }
}

[[gnu::always_inline]] inline bool worker::take_queued(task& into) noexcept {
    if (fifo_ == nullptr && pool_.hands_off && queue_.looks_empty()) return false;
    sys::step("take a task");
    if (!(fifo_ != nullptr ? fifo_->fifo_queue::pop(into) : queue_.pop(into))) [[unlikely]]
        return false;
    if (searching_) stop_searching();
    pool_.space_available.notify();
    return true;
}

/// Returns whether the task threw with no future to take the exception. With `waiters`, the caller wakes those.
[[gnu::always_inline]] inline bool worker::run_task(task& work, const sys::word** waiters) {
    if (task_access::is_plumbing(work)) [[unlikely]] {
        run_plumbing(work);
        return false;
    }
    const activity doing = begin(work, pool_.limits().reads_clock() ? sys::quick_now() : record_.clock.read());
    task_run run(work, core_.get(), *thread_, waiters);
    if (run.start()) [[likely]] {
        watches_tasks_ ? invoke_watched(run, work) : run.invoke();
        if (pool_.limits().reads_clock()) [[unlikely]]
            record_times(work, doing, run);
    }
    const bool unhandled = count_ended(run);
    if (run.state() != nullptr && waits_for_hand_over()) [[unlikely]]
        start_finishing();
    return unhandled;
}

[[gnu::noinline]] void worker::run_plumbing(task& work) {
    if (task_access::state(work) == nullptr) shared_counters::subtract(pool_.counters.thief_calls);
    relabel("");
    sys::step("run the task");
    task_run run(work, core_.get(), *thread_);
    if (watches_tasks_) paced_run::note_runner(pool_);
    if (run.start()) run.invoke();
    run.report_failure();
}

inline bool worker::needs_only_calling(task& work) const noexcept {
    return !watches_tasks_ && task_access::state(work) == nullptr &&
           (!task_access::has_extras(work) || task_access::shed_priority(work));
}

/// run_task() for `work`, which needs only calling, and each such task that `takes_next()` then puts there. They can
/// all share one task_run.
template <class Next>
inline bool worker::run_while(task& work, const Next& takes_next) {
    worker_record& record = record_;
    task_run run(work, core_.get(), *thread_);
    run.start();
    last_end_ = sys::never;
    do {
        const activity doing = begin(work, pool_.limits().reads_clock() ? start_of_next() : record.clock.read());
        run.invoke();
        last_end_ = sys::never;
        if (pool_.limits().reads_clock()) [[unlikely]]
            record_times(work, doing, run);
        if (!run.reusable()) [[unlikely]]
            return count_ended(run);
        add_own(record.completed);
    } while (takes_next());
    return false;
}

/// The first other task that it takes is left in `next`.
[[gnu::noinline]] bool worker::run_plain_tasks(task& next) {
    task work = std::move(next);
    // NOLINTNEXTLINE(bugprone-use-after-move): `next` is only assigned to
    return run_while(work, [&, &record = record_] {
        record.show_idle();
        if (next_task(work) && needs_only_calling(work)) [[likely]]
            return true;
        next = std::move(work);
        return false;
    });
}

/// A task that follows another at once starts when that one ended, which saves one of its readings of the clock.
inline sys::time_point worker::start_of_next() noexcept {
    return last_end_ != sys::never ? last_end_ : sys::quick_now();
}

void worker::invoke_watched(task_run& run, const task& work) {
    const paced_run paced(pool_, run);
    const pool_hooks& hooks = pool_.options.hooks;
    const task_info about = {task_access::label(work).c_str(), task_access::priority(work)};
    pool_.call_hook(hooks.before_task, "the before_task hook threw", about.label, about);
    run.invoke();
    pool_.call_hook(hooks.after_task, "the after_task hook threw", about.label, about, run.error());
}

void worker::record_times(task& work, activity doing, const task_run& run) noexcept {
    const pool_limits limits = pool_.limits();
    if (!limits.reads_clock()) return;
    const sys::time_point ended = sys::quick_now();
    if (limits.measures_timings() && doing.since != sys::never) {
        label_place_ = pool_.workers.place_of_label(doing.label, label_place_);
        record_.record_timings({.submitted = task_access::submitted_at(work),
                                .started = doing.since,
                                .ended = ended,
                                .label_place = label_place_,
                                .failed = static_cast<bool>(run.error())});
    }
    last_end_ = limits.observed() ? sys::never : ended;
    if (!limits.observed()) return;
    if (const auto observer = pool_.settings.observer())
        observer->on_task({info_, record_.os_id.load(), doing.serial, doing.label, doing.since, ended});
}

void worker::run_nested(task& work) {
    const activity outer = pause_outer_task();
    if (nested_ < most_nested_ || !run_on_fresh_stack(work)) {
        const scoped_value deeper(nested_, nested_ + 1);
        run_task(work, nullptr);
    }
    record_.show(outer);
}

void worker::run_stream(task& first, task_stream& rest) {
    const activity outer = pause_outer_task();
    const scoped_value deeper(nested_, nested_ + 1);
    add_own(record_.let_through);
    run_while(first, [&] {
        if (pool_.word.load().stopped() || !rest.next_plain(first)) return false;
        add_own(record_.let_through);
        return true;
    });
    record_.show(outer);
}

/// False if no thread could be started.
[[gnu::noinline]] bool worker::run_on_fresh_stack(task& work) {
    std::shared_ptr<stack_relay> relay;
    if (caught([&] { relay = std::make_shared<stack_relay>(); })) return false;
    relay->sleeping = this;
    relay->frame = thread_->frame;
    relay->helping = thread_->helping;
    record_.show_idle();
    if (!core_->workers.launch_worker(work, relay)) return false;
    relay->ended.wait_until([&] { return relay->done.load(); });
    return true;
}

/// On top of the sleeping worker's frames, so that a wait still knows what it is inside.
void worker::run_relayed() {
    const scoped_value frames(thread_->frame, relay_->frame);
    const scoped_value helping(thread_->helping, relay_->helping);
    task work = std::move(sleeper_.mailbox);
    run_nested(work);
}

std::size_t worker::index() {
    if (relay_) return relay_->sleeping->index();
    if (!index_) index_ = pool_.indices.take();
    return *index_;
}

void worker::end_relay() noexcept {
    if (sleeper_.mailbox) pool_.drop(sleeper_.mailbox, cancel_reason::no_thread);
    relay_->done.store(true);
    relay_->ended.notify();
}

/// To a fresh thread. If none is needed or none will start, this one goes on.
bool worker::hand_place_on() {
    idle_since_ = sys::never;
    pool_.indices.give_back(index_);
    return !should_leave(pool_.word.load()) && core_->workers.launch_worker(sleeper_.mailbox);
}

void worker::leave() {
    if (task_deque* const own = std::exchange(thread_->deque, nullptr)) own->detach();
    if (relay_) end_relay();
    {
        const run_frame leaving(nullptr, {core_.get(), pool_.errors.get()}, *thread_);
        pool_.call_hook(pool_.options.hooks.thread_exit, "the thread_exit hook threw", "", info_);
    }
    pool_.indices.give_back(index_);
    thread_->host = nullptr;
    thread predecessor = pool_.workers.leave(record_, std::move(handle_));
    core_->life.try_terminate();
    if (predecessor.joinable()) predecessor.join();
}

void worker::never_ran() noexcept {
    pool_.errors->report(error_kind::thread_start_failed, "the thread factory's thread ended without calling the body");
    handle_ = {};
    static_cast<void>(pool_.workers.leave(record_, {}));
    relay_ ? end_relay() : core_->workers.give_up_place(sleeper_.mailbox);
}

}  // namespace weir::detail
