// The short ways that a tree of coroutines takes on a worker that has a deque.
#include <memory>
#include <optional>
#include <utility>

#include "core/task_deque.hpp"
#include "core/task_run.hpp"
#include "core/worker_spares.hpp"
#include "future/resumption.hpp"

namespace weir::detail {

inline coroutine_core::resumption* coroutine_core::resumption::make_or_reuse(coroutine_core& core,
                                                                             worker_spares& spares) {
    if (spares.stretches.empty()) return new resumption(core, false);
    auto* const kept = static_cast<resumption*>(spares.stretches.pop().release());
    kept->core_ = &core;
    kept->coroutine_ = core.state_.get();
    return kept;
}

/// For a coroutine that no other thread knows of, on a worker of the pool `to`. Returns as suspend_for() does.
[[gnu::always_inline]] inline bool coroutine_core::resumption::keep_in_deque(coroutine_core& core, executor& to,
                                                                             const thread_context& thread) {
    task_deque& deque = *thread.deque;
    thread_host& host = *thread.host;
    resumption* const state = make_or_reuse(core, *thread.spares);
    std::optional<queue_ticket> ticket;
    {
        const sys::lock held(deque.mutex());
        if (task* const work = deque.next_task(); work != nullptr && host.prepare_push(*work)) [[likely]] {
            task_access::point_at(*work, *state, {});
            core.state_->follow_once_started_unshared(counted<future_state>::adopt(state));
            core.admitted_by_[0] = &backend_of(to);
            swap(core.home_, to);
            core.shared_ = true;
            ticket = deque.push_unshared(*state, state->coroutine_);
        }
    }
    if (!ticket) [[unlikely]] {
        delete state;
        return core.move_to(to);
    }
    if (!host.push_needs_confirming()) [[likely]]
        return true;
    task back;
    return host.confirm_push(back, state, *ticket) || core.send_home(back, false, to);
}

/// For a state that only_follows(), and one of whose references the caller holds. If the next stretch of its
/// coroutine is in the deque and nothing else knows of that, this returns the coroutine, as if never suspended.
[[gnu::always_inline]] inline coroutine_core* coroutine_core::resumption::try_take_back(
    future_state& whole, const thread_context& thread) noexcept {
    task_deque& deque = *thread.deque;
    coroutine_core* core = nullptr;
    const auto is_unknown = [&](const task& stretch) {
        core = static_cast<resumption&>(task_access::known_state(stretch)).core_;
        return !whole.has_listeners_unshared() && !core->had_context_ && !core->other_context_;
    };
    if (const sys::lock held(deque.mutex()); deque.take_lone_part_of(&whole, is_unknown) == nullptr) [[unlikely]]
        return nullptr;
    std::unique_ptr<future_state> spent(whole.stop_following_unshared().leak());
    if (auto& spares = thread.spares->stretches; !spares.full()) spares.push(std::move(spent));
    core->shared_ = false;
    return core;
}

bool coroutine_core::suspend_for(executor& to) {
    const thread_context& thread = this_thread();
    const bool is_new = !shared_ && stretch_ == nullptr && thread.locals == nullptr;
    return is_new && works_with_deque_for(backend_of(to)) ? resumption::keep_in_deque(*this, to, thread) : move_to(to);
}

bool coroutine_core::suspend_until(future_state& source) {
    run_stretch_of(source);
    return !source.ready() && listen_to(source);
}

/// A coroutine that a worker is running may run the next stretch of the one that it awaits, if that is in this worker's
/// deque. The worker would otherwise suspend the first, take that stretch, and then queue and resume the first again.
[[gnu::always_inline]] inline void coroutine_core::run_stretch_of(future_state& source) {
    const thread_context& thread = this_thread();
    if (stretch_ == nullptr || !home_ || !works_with_deque_for(backend_of(home_))) return;
    thread_host& host = *thread.host;
    const nesting allowed = host.nesting_out_of_turn();
    if (allowed == nesting::none) return;
    const bool may_lend = allowed == nesting::light && thread.locals == nullptr &&
                          stretch_->status() != task_status::cancelled && source.only_follows();
    coroutine_core* const awaited = may_lend ? resumption::try_take_back(source, thread) : nullptr;
    awaited != nullptr ? lend_stretch_to(*awaited, host) : run_task_of(source, *thread.deque);
}

[[gnu::noinline]] void coroutine_core::run_task_of(future_state& source, task_deque& deque) {
    task next;
    if (!deque.take_part_of(&source, next)) return;
    stretch_->follow(counted<future_state>::share(&source));
    this_worker().run_nested(next);
}

/// Nothing but this coroutine could cancel that one, so a request to stop the one task serves both. They are linked
/// only if that one comes to be suspended.
[[gnu::always_inline]] inline void coroutine_core::lend_stretch_to(coroutine_core& awaited, thread_host& host) {
    future_state& result = *awaited.state_;
    awaited.stretch_ = stretch_;
    awaited.stretch_is_lent_ = true;
    host.run_as_part(awaited.frame_);
    if (stretch_->status() != task_status::cancelled || !result.ready()) [[likely]]
        return;
    result.mark_read();
    error_ = caught([this] { throw cancelled_error(stretch_->cause()); });
}

}  // namespace weir::detail
