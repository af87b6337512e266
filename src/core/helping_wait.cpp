#include "core/helping_wait.hpp"

#include <weir/duration.hpp>

#include <new>
#include <utility>

#include "core/run_frame.hpp"
#include "core/scoped_value.hpp"
#include "core/task_run.hpp"

namespace weir::detail {
namespace {

/// How long one of several tasks that race is left to the other workers, while they are busy. Long beside a wake-up and
/// a typical task, and short beside a deadlock.
constexpr std::chrono::milliseconds patience(50);

/// After shutdown_now() a queued task is that caller's to hand back.
bool may_run_awaited(const thread_host& host, bool own_part) noexcept {
    return (own_part || host.runs_awaited()) && !host.pool().stopping();
}

void claim_and_run(executor_state& home, future_state& queued, dependency_walk* walk) {
    task work = home.claim(queued);
    if (!work) return;
    const scoped_value helping(this_thread().helping, walk);
    home.run_claimed(work);
}

/// Has the calling task depend on what it blocks for, so that a limit whose holder waits for that task can lend its
/// place.
class [[nodiscard]] visible_wait {
public:
    explicit visible_wait(future_state& awaited) noexcept {
        const task_run* const run = run_frame::current().run;
        if (run != nullptr) waiting_ = run->state();
        if (waiting_ == nullptr) return;
        followed_ = waiting_->followed();
        waiting_->depend_on(counted<future_state>::share(&awaited));
    }
    visible_wait(const visible_wait&) = delete;
    visible_wait& operator=(const visible_wait&) = delete;
    ~visible_wait() {
        if (waiting_ != nullptr) waiting_->follow(std::move(followed_));
    }

private:
    future_state* waiting_ = nullptr;
    counted<future_state> followed_;  // a coroutine that the task has lent its stretch to
};

void wait_for(future_state& awaited, bool own_part, on_deadlock reaction) {
    run_deferred_listeners();  // one of them may queue the awaited task
    run_if_queued_here(awaited, own_part);
    if (awaited.ready()) return;
    const visible_wait visible(awaited);
    while (this_thread().frame != nullptr && !awaited.ready() && !is_beyond_help(awaited)) {
        try {
            event_count news;
            helping_wait helper(news, &awaited);
            helper.add({counted<future_state>::share(&awaited), need::certain, own_part});
            helper.work_until([&] { return awaited.ready(); }, reaction);
        } catch (const std::bad_alloc&) {
            awaited.wait_until(deadline_after(pause_without_memory));
        }
    }
    awaited.wait_until(sys::never);
}

}  // namespace

void future_state::wait() {
    wait_for(*this, false, on_deadlock::throw_error);
}

void wait_for_part(future_state& part, on_deadlock reaction) {
    wait_for(part, true, reaction);
}

void run_if_queued_here(future_state& awaited, bool own_part) {
    const thread_host* const host = this_thread().host;
    if (host == nullptr || !awaited.is_at(&host->pool()) || awaited.status() != task_status::pending) return;
    if (may_run_awaited(*host, own_part)) claim_and_run(host->pool(), awaited, nullptr);
}

bool is_beyond_help(const future_state& awaited) noexcept {
    return awaited.is_plain_call() && awaited.status() != task_status::pending && !run_frame::inside(&awaited);
}

future_listener* helping_wait::on_change(const future_state& state, future_watcher::change what) noexcept {
    // Whatever depends on a state that has become ready will change in its turn.
    if (what != future_watcher::change::ready || &state == goal_) news_.notify();
    return nullptr;
}

/// False if there is nothing to do but sleep.
bool helping_wait::step(on_deadlock reaction) {
    const std::optional<lead> found = walk_.next();
    if (!found) return take_last_resort();
    if (!pursue(*found) && found->level == need::certain && reaction == on_deadlock::throw_error) {
        throw deadlock_error(
            "this wait could never end: it is for the waiting task itself, its own group, or a later "
            "task of its own strand or key");
    }
    return true;
}

/// False if the state cannot become ready while this thread waits.
bool helping_wait::pursue(const lead& found) {
    future_state& state = *found.state;
    if (state.status() != task_status::pending) return !run_frame::inside(&state);
    const thread_context& thread = this_thread();
    const std::shared_ptr<executor_state> home = state.home();
    if (!home) {
        if (thread.host != nullptr && state.was_handed_back_by(thread.pool_id))
            state.cancel_if_pending(cancel_reason::shut_down);
    } else if (thread.host != nullptr && home.get() == &thread.host->pool()) {
        if (may_run_awaited(*thread.host, found.own_part)) take_or_put_off(*home, found);
    } else if (const counted<future_state> entrance = home->entrance()) {
        if (!run_frame::inside(home.get())) {
            walk_.add_behind(*entrance, found);
        } else if (home->lends_place(found.own_part)) {
            take_or_put_off(*home, found);
        } else {
            return false;
        }
    } else if (run_frame::inside(home.get()) && home->lends_place(found.own_part) && !home->stopping()) {
        take_or_put_off(*home, {found.state, found.as_guest ? found.level : need::last_resort, found.own_part, true});
    }
    return true;
}

void helping_wait::take_or_put_off(executor_state& home, const lead& found) {
    if (found.level == need::last_resort) return last_resorts_.push_back(found);
    claim_and_run(home, *found.state, &walk_);
}

bool helping_wait::take_last_resort() {
    while (!last_resorts_.empty() && last_resorts_.front().state->status() != task_status::pending)
        last_resorts_.pop_front();
    if (last_resorts_.empty()) {
        patience_ends_ = sys::never;
        return false;
    }
    const thread_host* const host = this_thread().host;
    if (patience_ends_ == sys::never) patience_ends_ = deadline_after(patience);
    const bool another_may = last_resorts_.front().as_guest || (host != nullptr && !host->is_last_unblocked());
    if (another_may && sys::now() < patience_ends_) return false;
    lead oldest = std::move(last_resorts_.front());
    last_resorts_.pop_front();
    oldest.level = need::useful;
    static_cast<void>(pursue(oldest));
    return true;
}

}  // namespace weir::detail
