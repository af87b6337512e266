#include <weir/coroutine.hpp>
#include <weir/live_executors.hpp>

#include <utility>

#include "core/caught.hpp"
#include "core/executor_state.hpp"
#include "core/inline_redirect.hpp"
#include "core/task_run.hpp"
#include "future/resumption.hpp"
#include "future/suspension_count.hpp"

namespace weir {

std::size_t suspended_coroutines() noexcept {
    return detail::suspension_count::total();
}

namespace detail {

void coroutine_core::take_threads_context() {
    other_context_ = current_context();
    shared_ = had_context_ = true;
    auto futures_own = counted<future_state>::adopt(state_.get());
    join_scope(*state_);
    static_cast<void>(futures_own.leak());
}

/// Before anything that lets another thread know of its state. A cancellation of a lent stretch then reaches that.
inline void coroutine_core::share() noexcept {
    shared_ = true;
    if (stretch_ != nullptr && stretch_is_lent_) stretch_->follow(state_);
}

void coroutine_core::leave_thread() noexcept {
    share();
    leave_stretch();
}

/// After share().
inline void coroutine_core::leave_stretch() noexcept {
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
    leave_stretch();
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

[[gnu::noinline]] bool coroutine_core::move_to(executor& to) {
    share();
    if (is_inline(to)) {
        home_ = {};
        return false;
    }
    task work = resumption::make_task(*this, home_ == to);
    const bool was_admitted = note_admission(to);
    swap(home_, to);
    leave_stretch();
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
