#include <weir/detail/core/future_state.hpp>

#include <chrono>
#include <memory>
#include <new>
#include <utility>

#include "core/block_on.hpp"
#include "core/error_sink.hpp"
#include "core/run_frame.hpp"

namespace weir::detail {

/// Where a failure goes if nobody reads it, or whose timeout cancelled the state.
struct outcome_notice {
    std::shared_ptr<const error_sink> sink;
    const char* label;
    duration limit = duration::max();
};

namespace {

/// Longer than a sleeping thread takes to wake, so that two threads which trade short tasks stop sleeping at all.
/// Looking more often takes the state's cache line from a worker that is not done with it: 5% of `round-trip`.
constexpr sys::spin_plan future_spin = {std::chrono::microseconds(50), std::chrono::nanoseconds(100)};

/// A listener usually completes another state. Past these depths the chain goes on in a loop, so the stack is bounded.
/// The levels between the two let the deepest user code complete a future and have its hand-offs made at once.
constexpr int deepest_inline_run = 16;
constexpr int deepest_listener = 24;

/// Under the state's lock. Returns the listeners to tell once that is free.
future_listener* stop_scopes(future_listener* listeners) noexcept {
    future_listener* scopes = nullptr;
    for (future_listener* each = listeners; each != nullptr; each = each->next_listener) {
        if (future_listener* scope = each->on_stop_request()) scope->next_listener = std::exchange(scopes, scope);
    }
    return scopes;
}

}  // namespace

void tell_listener(future_listener& listener) noexcept {
    thread_context& thread = this_thread();
    const int depth = thread.listener_depth;
    if (depth >= deepest_inline_run && (depth == deepest_listener || listener.runs_inline())) {
        listener.next_listener = nullptr;
        (thread.first_deferred == nullptr ? thread.first_deferred : thread.last_deferred->next_listener) = &listener;
        thread.last_deferred = &listener;
        return;
    }
    ++thread.listener_depth;
    listener.on_ready();
    if (depth < deepest_inline_run) run_deferred_listeners();
    --thread.listener_depth;
}

void run_deferred_listeners() noexcept {
    thread_context& thread = this_thread();
    while (future_listener* listener = thread.first_deferred) {
        thread.first_deferred = listener->next_listener;
        listener->on_ready();
    }
}

[[gnu::noinline]] void future_state::destroy_rare_members() noexcept {
    if (const std::unique_ptr<outcome_notice> notice(notice_);
        notice && !was_read() && status() == task_status::failed) {
        report_to(notice->sink.get(), error_kind::unread_failure, "a task threw, and nobody read its future",
                  notice->label, error_);
    }
    std::destroy_at(&stop_);
    std::destroy_at(&source_);
    std::destroy_at(&error_);
}

bool future_state::try_start() noexcept {
    return word_.try_store(0, with_status(0, task_status::running)) || try_start_linked();
}

bool future_state::try_start_linked() noexcept {
    for (std::uint32_t word = word_.load(); status_in(word) == task_status::pending;) {
        if (word_.compare_exchange_strong(word, with_status(word, task_status::running))) return true;
    }
    return false;
}

bool future_state::commit() noexcept {
    return status_in(set_flags(committed_flag)) != task_status::cancelled;
}

bool future_state::try_commit() noexcept {
    for (std::uint32_t word = word_.load(); status_in(word) == task_status::pending;) {
        if (word_.compare_exchange_strong(word, with_status(word, task_status::running) | committed_flag)) return true;
    }
    return false;
}

void future_state::fail(std::exception_ptr error, const char* label, const error_sink* errors) noexcept {
    const error_sink* sink = errors != nullptr ? errors : run_frame::current_errors();
    error_ = std::move(error);
    replace_notice(new (std::nothrow) outcome_notice{sink != nullptr ? sink->shared_from_this() : nullptr, label});
    finish(task_status::failed);
}

/// A state that is cancelled keeps the notice that says why.
void future_state::replace_notice(outcome_notice* next) noexcept {
    std::unique_ptr<outcome_notice> unused(next);
    const sys::lock held(mutex_);
    if (status() != task_status::cancelled) unused.reset(std::exchange(notice_, unused.release()));
}

/// Before the status changes, so that whoever sees that finds the cause. With no memory, only the reason is known.
void future_state::note_cause(const cancel_cause& cause) noexcept {
    if (cause.limit == duration::max()) return;
    const sys::lock held(mutex_);
    if (notice_ == nullptr && !ready()) notice_ = new (std::nothrow) outcome_notice{nullptr, cause.label, cause.limit};
}

cancel_cause future_state::cause() noexcept {
    if (reason() != cancel_reason::timed_out) return reason();
    const sys::lock held(mutex_);
    if (notice_ == nullptr || notice_->limit == duration::max()) return cancel_reason::timed_out;
    return {notice_->label, notice_->limit};
}

void future_state::give_up(const cancel_cause& cause) noexcept {
    note_cause(cause);
    finish(task_status::cancelled, cause.reason);
}

void future_state::finish_by(std::exception_ptr error) noexcept {
    std::optional<cancel_cause> cancelled;
    try {
        std::rethrow_exception(error);
    } catch (const cancelled_error& cancellation) {
        cancelled = cancellation.cause();
    } catch (...) {
    }
    if (cancelled) return give_up(*cancelled);
    fail(std::move(error));
}

void future_state::fail_like(future_state& source) noexcept {
    source.mark_read();
    if (source.status() == task_status::cancelled) return give_up(source.cause());
    error_ = std::exchange(source.error_, nullptr);
    outcome_notice* inherited = nullptr;
    {
        const sys::lock held(source.mutex_);
        inherited = std::exchange(source.notice_, nullptr);
    }
    replace_notice(inherited);
    finish(task_status::failed);
}

void future_state::finish(task_status outcome, cancel_reason reason) noexcept {
    announce(mark_ready(outcome, reason));
}

const sys::word* future_state::succeed_and_release() noexcept {
    // As two operations, a waiter that polls takes the cache line in between: 18% of the `round-trip` benchmark.
    if (word_.try_store_and_release(with_status(0, task_status::running),
                                    with_status(ready_flag, task_status::succeeded))) {
        return nullptr;
    }
    const std::uint32_t word = mark_ready(task_status::succeeded, {});
    // A listener may run for long, so the sleepers cannot wait until this returns.
    const sys::word* to_wake = (word & (sleepers_flag | links_flag | scope_flag)) == sleepers_flag ? &awake_ : nullptr;
    if (to_wake == nullptr) announce(word);
    release();
    return to_wake;  // NOLINT(clang-analyzer-cplusplus.NewDelete): a wake uses the address alone
}

/// Returns the word as it was.
std::uint32_t future_state::mark_ready(task_status outcome, cancel_reason reason) noexcept {
    const auto finished = [&](std::uint32_t word) {
        return ready_flag | (status_in(word) == task_status::cancelled ? word : with_status(word, outcome, reason));
    };
    std::uint32_t word = word_.load();
    do {
        if (status_in(word) == task_status::cancelled) drop_value();  // nobody can read it
    } while (!word_.compare_exchange_strong(word, finished(word)));
    if ((word & sleepers_flag) != 0) awake_.store(1);
    return word;
}

void future_state::announce(std::uint32_t word) noexcept {
    if ((word & sleepers_flag) != 0) sys::wake_all(&awake_);
    // A scope is opened before its task starts. After that, whoever uses the list first cancels or sets `links_flag`.
    const bool list_is_ours =
        (word & (status_bits | links_flag | scope_flag)) == with_status(scope_flag, task_status::running);
    if (list_is_ours && listeners_->next_listener == nullptr) return tell_listener(*std::exchange(listeners_, nullptr));
    if ((word & (links_flag | scope_flag)) != 0) release_links();
}

void future_state::release_links() noexcept {
    future_listener* newest_first = nullptr;
    counted<future_state> source;
    {
        const sys::lock held(mutex_);
        if ((word_.load() & watched_flag) != 0) release_watchers();
        newest_first = std::exchange(listeners_, nullptr);
        source = std::move(source_);
    }
    source = {};
    future_listener* oldest_first = nullptr;
    while (future_listener* listener = newest_first) {
        newest_first = std::exchange(listener->next_listener, std::exchange(oldest_first, listener));
    }
    while (oldest_first != nullptr) tell_listener(*std::exchange(oldest_first, oldest_first->next_listener));
}

void future_state::listen_with(future_listener& listener, std::uint32_t flags) noexcept {
    {
        // If the flag is set before the state is ready, finish() sees it and then waits for this lock.
        const sys::lock held(mutex_);
        if ((set_flags(flags) & ready_flag) == 0) return add_listener(listener);
    }
    tell_listener(listener);
}

bool future_state::stop_listening(future_listener& listener) noexcept {
    const sys::lock held(mutex_);
    if (ready()) return false;  // otherwise finish() has yet to take the list, under this lock
    remove_listener(listener);
    return true;
}

/// With the lock, as is the next.
void future_state::add_listener(future_listener& listener) noexcept {
    if (listeners_ != nullptr) listeners_->previous_listener = &listener;
    listener.previous_listener = nullptr;
    listener.next_listener = std::exchange(listeners_, &listener);
}

void future_state::remove_listener(future_listener& listener) noexcept {
    future_listener* const previous = listener.previous_listener;
    (previous != nullptr ? previous->next_listener : listeners_) = listener.next_listener;
    if (listener.next_listener != nullptr) listener.next_listener->previous_listener = previous;
}

bool future_state::matters_only_to(const future_listener& listener, const future_state& successor) noexcept {
    const sys::lock held(mutex_);
    if (exposed_.load(std::memory_order_relaxed) || (holds_place_ && !successor.is_at(home_.load()))) return false;
    for (future_listener* each = listeners_; each != nullptr; each = each->next_listener) {
        if (each == &listener || each->as_watcher() != nullptr) continue;
        if (!each->only_frees_a_place() && !each->only_leaves_a_scope()) return false;
    }
    return true;
}

void future_state::set_source(counted<future_state> source, cancel_flow flow) noexcept {
    std::uint32_t word = 0;
    counted<future_state> doomed;
    {
        // A canceller that changes the word after this reads source_ under the same lock.
        const sys::lock held(mutex_);
        word = set_flags(links_flag);
        if (status_in(word) == task_status::cancelled && flow == cancel_flow::always) doomed = source;
        if ((word & ready_flag) == 0) {
            std::swap(source_, source);
            to_source_ = flow;
        }
    }
    if ((word & (watched_flag | ready_flag)) == watched_flag) tell_watchers();
    if (!doomed) return;
    cancel_sources(std::move(doomed), (word & stop_flag) != 0 ? cancel_mode::request_stop : cancel_mode::let_finish,
                   cause());
}

counted<future_state> future_state::followed() noexcept {
    const sys::lock held(mutex_);
    return to_source_ == cancel_flow::always ? source_ : counted<future_state>();
}

/// Returns the word as it was.
std::uint32_t future_state::set_flags(std::uint32_t flags) noexcept {
    const std::uint32_t word = word_.load();
    return (word & flags) == flags ? word : word_.fetch_or(flags);
}

bool future_state::cancel(cancel_mode mode, const cancel_cause& cause) noexcept {
    const std::optional<task_status> was = mark_cancelled(mode, cause, true);
    if (was) cancel_sources(carry_out_cancel(*was, mode), mode, cause);
    return was.has_value();
}

bool future_state::cancel_if_pending(const cancel_cause& cause) noexcept {
    constexpr cancel_mode mode = cancel_mode::let_finish;
    const std::optional<task_status> was = mark_cancelled(mode, cause, false);
    if (was) cancel_sources(carry_out_cancel(*was, mode), mode, cause);
    return was.has_value();
}

std::optional<task_status> future_state::mark_cancelled(cancel_mode mode, const cancel_cause& cause,
                                                        bool even_if_running) noexcept {
    const std::uint32_t stop = mode == cancel_mode::request_stop ? stop_flag : 0;
    note_cause(cause);
    for (std::uint32_t word = word_.load();;) {
        const task_status was = status_in(word);
        const bool interruptible = was == task_status::running && even_if_running && (word & committed_flag) == 0;
        if (was != task_status::pending && !interruptible) return std::nullopt;
        if (word_.compare_exchange_strong(word, with_status(word, task_status::cancelled, cause.reason) | stop))
            return was;
    }
}

counted<future_state> future_state::carry_out_cancel(task_status was, cancel_mode mode) noexcept {
    counted<future_state> source;
    std::stop_source stop(std::nostopstate);
    std::shared_ptr<executor_state> queued_at;
    future_listener* scopes = nullptr;
    if (was == task_status::running || (word_.load() & (links_flag | scope_flag)) != 0 || !is_at(nullptr)) {
        const sys::lock held(mutex_);
        const bool spared =
            to_source_ == cancel_flow::once_started && source_ && source_->status() == task_status::pending;
        if (to_source_ != cancel_flow::never && !spared) source = source_;
        if (was == task_status::pending) queued_at = share_home();
        if (mode == cancel_mode::request_stop) std::stop_source(stop_).swap(stop);
        if (mode == cancel_mode::request_stop && (word_.load() & scope_flag) != 0) scopes = stop_scopes(listeners_);
    }
    if (const std::shared_ptr<executor_state> queue = std::move(queued_at)) {
        const bool timed_out = reason() == cancel_reason::timed_out;
        if (timed_out) on_timed_out_at(*queue);
        timed_out ? queue->withdraw(*this) : queue->on_cancelled(*this);
    }
    while (scopes != nullptr) tell_listener(*std::exchange(scopes, scopes->next_listener));
    if (stop.stop_possible()) sys::request_stop(stop);
    on_cancel(mode);
    if (was == task_status::pending) {
        drop_callable();
        if (ready_on_cancel()) finish(task_status::cancelled);
    }
    return source;
}

void future_state::cancel_sources(counted<future_state> source, cancel_mode mode, const cancel_cause& cause) noexcept {
    while (source) {
        const std::optional<task_status> was = source->mark_cancelled(mode, cause, true);
        if (!was) return;
        source = source->carry_out_cancel(*was, mode);
    }
}

std::stop_source future_state::stop_source() {
    std::stop_source source(std::nostopstate);
    {
        const sys::lock held(mutex_);
        if (!stop_.stop_possible()) stop_ = std::stop_source();
        if (status() == task_status::pending) word_.fetch_or(links_flag);  // a promise's: the canceller must look
        std::stop_source(stop_).swap(source);
    }
    // A canceller sets the flag before it looks for the source, so one of the two makes the request.
    if (stop_requested()) sys::request_stop(source);
    return source;
}

void future_state::forget_stop_source() noexcept {
    std::stop_source forgotten(std::nostopstate);
    const sys::lock held(mutex_);
    stop_.swap(forgotten);
}

bool future_state::spin_until_ready(sys::spin_history& history) const {
    return sys::spin_until([this] { return ready(); }, future_spin, history);
}

bool future_state::wait_until(sys::time_point deadline) {
    run_deferred_listeners();
    if (ready()) return true;
    if (deadline != sys::never && deadline <= sys::now()) return false;
    if (spin_until_ready(this_thread().future_spins)) return true;
    const blocking_call blocked;
    for (std::uint32_t word = word_.fetch_or(sleepers_flag); (word & ready_flag) == 0; word = word_.load()) {
        if (!sys::wait(awake_, 0, deadline)) return ready();
    }
    return true;
}

void future_state::sleep_once_unless_ready(const future_state& other) {
    const blocking_call blocked;
    if ((word_.fetch_or(sleepers_flag) & ready_flag) == 0 && !other.ready()) sys::wait(awake_, 0, sys::never);
}

void future_state::throw_outcome(bool sole_reader) {
    if (status() == task_status::cancelled) throw cancelled_error(cause());
    std::rethrow_exception(sole_reader ? std::exchange(error_, nullptr) : error_);
}

}  // namespace weir::detail
