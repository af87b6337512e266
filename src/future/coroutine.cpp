#include <weir/coroutine.hpp>
#include <weir/live_executors.hpp>

#include <memory>
#include <optional>
#include <utility>

#include "core/caught.hpp"
#include "core/executor_state.hpp"
#include "core/inline_redirect.hpp"
#include "core/task_deque.hpp"
#include "core/task_run.hpp"
#include "core/worker_spares.hpp"
#include "future/suspension_count.hpp"

namespace weir {

std::size_t suspended_coroutines() noexcept {
    return detail::suspension_count::total();
}

namespace detail {

/// One stretch of a coroutine, up to its next suspension, as a task with a future. So `this_task` sees the coroutine's
/// cancellation, and an executor that drops the task says why.
class coroutine_core::resumption final : public future_state {
public:
    static task make_task(coroutine_core& core, bool yields = false) {
        auto& state = *new resumption(core, yields);
        auto coroutines_own = counted<future_state>::adopt(&state);
        task work = task_access::for_state(state, {});
        core.state_->follow_once_started(std::move(coroutines_own));
        return work;
    }

    /// The short way, for a coroutine that no other thread knows of, on a worker of the pool `to`. Returns as
    /// suspend_for() does.
    [[gnu::always_inline]] static bool keep_in_deque(coroutine_core& core, executor& to, const thread_context& thread) {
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
        std::optional<task> back;
        return host.confirm_push(back, state, *ticket) || core.send_home(*back, false, to);
    }

    /// For a state that only_follows(), and one of whose references the caller holds. If the next stretch of its
    /// coroutine is in the deque and nothing else knows of that, this returns the coroutine, as if never suspended.
    [[gnu::always_inline]] static coroutine_core* try_take_back(future_state& whole,
                                                                const thread_context& thread) noexcept {
        task_deque& deque = *thread.deque;
        auto& spares = thread.spares->stretches;
        resumption* taken = nullptr;
        {
            const sys::lock held(deque.mutex());
            task_deque::slot* const found = deque.find_part_of(&whole);
            if (found == nullptr || task_access::has_extras(found->work)) [[unlikely]]
                return nullptr;
            future_state& state = task_access::known_state(found->work);
            if (!state.is_alone(task_status::pending) || whole.has_listeners_unshared()) [[unlikely]]
                return nullptr;
            taken = static_cast<resumption*>(&state);
            if (taken->core_->had_context_ || taken->core_->other_context_) [[unlikely]]
                return nullptr;
            task_access::disown_state(found->work);
            deque.remove(*found);
        }
        coroutine_core& core = *taken->core_;
        std::unique_ptr<future_state> spent(whole.stop_following_unshared().leak());
        if (!spares.full()) spares.push(std::move(spent));
        core.shared_ = false;
        return &core;
    }

    /// Gives the task to an executor that has not admitted the coroutine yet, so its overload policy applies.
    /// Returns the refusal, if the coroutine is still the caller's.
    static std::exception_ptr submit(const executor& to, task& work) {
        const auto own = counted<resumption>::share(static_cast<resumption*>(task_access::state(work)));
        own->submitting_.store(true);
        std::exception_ptr refusal = caught([&] { backend_of(to).execute(std::move(work), {}); });
        if (own->submitting_.exchange(false)) return nullptr;
        if (!refusal) own->drop_callable();
        own->core_ = nullptr;
        return refusal;
    }

    /// The same for an executor that has, or that is shut down.
    static std::exception_ptr resume(const executor& to, task& work) noexcept {
        std::exception_ptr refusal = dispatch(to, work, accepting(to) ? arrival::resumed : arrival::submitted);
        if (!refusal || !work) return nullptr;
        static_cast<resumption*>(task_access::state(work))->core_ = nullptr;
        return refusal;
    }

private:
    /// It has the task's reference, and the coroutine's.
    resumption(coroutine_core& core, bool yields) noexcept
        : future_state(2), core_(&core), coroutine_(core.state_.get()), yields_(yields) {}

    static resumption* make_or_reuse(coroutine_core& core, worker_spares& spares) {
        if (spares.stretches.empty()) return new resumption(core, false);
        auto* const kept = static_cast<resumption*>(spares.stretches.pop().release());
        kept->core_ = &core;
        kept->coroutine_ = core.state_.get();
        return kept;
    }

    [[nodiscard]] const void* whole() const noexcept override { return coroutine_; }
    [[nodiscard]] bool yields() const noexcept override { return yields_; }

    bool invoke() override {
        coroutine_core& core = *std::exchange(core_, nullptr);
        // A canceller changes that status and then reads this one, so at least one of the two passes it on.
        if (core.state_->status() == task_status::cancelled) core.state_->follow(counted<future_state>::share(this));
        core.stretch_ = this;
        core.swap_context();
        core.frame_.resume();
        return true;
    }

    /// A task that is dropped inside submit() leaves it to that to tell a refusal from a policy's drop.
    void drop_callable() noexcept override {
        if (core_ != nullptr && !submitting_.exchange(false))
            std::exchange(core_, nullptr)->destroy_frame()->give_up(cause());
    }

    coroutine_core* core_;
    const void* coroutine_;  // its state
    bool yields_;
    sys::atomic<bool> submitting_ = false;
};

void coroutine_core::take_threads_context() {
    other_context_ = current_context();
    shared_ = had_context_ = true;
    auto futures_own = counted<future_state>::adopt(state_.get());
    join_scope(*state_);
    static_cast<void>(futures_own.leak());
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

/// Before anything that lets another thread know of its state. A cancellation of a lent stretch then reaches that.
inline void coroutine_core::share() noexcept {
    shared_ = true;
    if (stretch_ != nullptr && stretch_is_lent_) stretch_->follow(state_);
}

void coroutine_core::leave_thread() noexcept {
    share();
    stretch_ = nullptr;
    stretch_is_lent_ = false;
    swap_context();
}

[[gnu::noinline]] bool coroutine_core::listen_to(future_state& source) {
    share();
    state_->follow(counted<future_state>::share(&source));
    if (source.ready()) {  // as it often is when this coroutine has been cancelled
        if (stretch_ != nullptr && !stretch_is_lent_) state_->follow(counted<future_state>::share(stretch_));
        return false;
    }
    home_was_open_ = !home_ || accepting(home_);
    stretch_is_lent_ = false;
    leave_thread();
    suspension_count::add(1);
    source.listen(*this);
    return true;
}

void coroutine_core::on_ready() noexcept {
    suspension_count::add(-1);
    task work;
    if (std::exception_ptr error = caught([&] { work = resumption::make_task(*this); })) {
        return destroy_frame()->fail(std::move(error));
    }
    if (home_) {
        const executor home = home_;  // the frame may be gone before the call returns
        // A wait that began after the shutdown, for something outside the pool, could hold that up for ever.
        const bool welcome = home_was_open_ || works_for(home);
        std::exception_ptr refusal = dispatch(home, work, welcome ? arrival::resumed : arrival::submitted);
        if (!refusal || !work) return;
        error_ = std::move(refusal);
    }
    inline_redirect::run_or_divert(std::move(work));
}

bool coroutine_core::suspend_for(executor& to) {
    const thread_context& thread = this_thread();
    const bool is_new = !shared_ && stretch_ == nullptr && thread.locals == nullptr;
    return is_new && works_with_deque_for(backend_of(to)) ? resumption::keep_in_deque(*this, to, thread) : move_to(to);
}

[[gnu::noinline]] bool coroutine_core::move_to(executor& to) {
    if (stretch_is_lent_) share();
    if (is_inline(to)) {
        home_ = {};
        return false;
    }
    task work = resumption::make_task(*this, home_ == to);
    const bool was_admitted = note_admission(to);
    swap(home_, to);
    stretch_is_lent_ = false;
    leave_thread();
    return send_home(work, was_admitted, to);
}

/// False if the new home refuses, and the coroutine goes on here.
[[gnu::noinline]] bool coroutine_core::send_home(task& work, bool was_admitted, executor& home_before) {
    const executor next = home_;  // the frame may be gone before the executor returns
    const bool is_new = !was_admitted && accepting(next);
    std::exception_ptr refusal = is_new ? resumption::submit(next, work) : resumption::resume(next, work);
    if (!refusal) return true;

    if (is_new) admitted_by_[0] = nullptr;
    swap_context();
    home_ = std::move(home_before);
    error_ = std::move(refusal);
    return false;
}

bool coroutine_core::note_admission(const executor& to) noexcept {
    const void* const backend = &backend_of(to);
    const void* moved_down = backend;
    for (const void*& each : admitted_by_) {
        std::swap(each, moved_down);
        if (moved_down == backend) return true;
    }
    return false;
}

void coroutine_core::throw_error() {
    std::rethrow_exception(std::exchange(error_, nullptr));
}

void coroutine_core::throw_cancelled() const {
    throw cancelled_error(state_->cause());
}

counted<future_state> coroutine_core::destroy_frame() noexcept {
    counted<future_state> state = std::move(state_);
    context threads_own = exchange_context(std::move(other_context_));
    frame_.destroy();
    exchange_context(std::move(threads_own));
    return state;
}

void coroutine_core::finish() noexcept {
    if (shared_ || error_ || this_thread().locals != nullptr) [[unlikely]]
        return finish_shared();
    future_state& state = *state_.leak();
    frame_.destroy();
    state.succeed_and_release_unshared();
}

[[gnu::noinline]] void coroutine_core::finish_shared() noexcept {
    std::exception_ptr error = std::move(error_);
    const future_state* const stretch = stretch_is_lent_ ? nullptr : stretch_;
    swap_context();
    counted<future_state> state = destroy_frame();
    if (const task_run* run = run_frame::current().run; run != nullptr && stretch != nullptr && run->state() == stretch)
        run->note_nearly_done();
    if (error) return state->finish_by(std::move(error));
    state->succeed();
}

}  // namespace detail
}  // namespace weir
