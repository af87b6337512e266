#pragma once

#include <weir/coroutine.hpp>

#include <exception>
#include <utility>

#include "core/caught.hpp"
#include "core/executor_state.hpp"
#include "core/inline_redirect.hpp"
#include "core/thread_context.hpp"

namespace weir::detail {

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

    // coroutine_trees.cpp
    static bool keep_in_deque(coroutine_core& core, executor& to, const thread_context& thread);
    static coroutine_core* try_take_back(future_state& whole, const thread_context& thread) noexcept;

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

    static resumption* make_or_reuse(coroutine_core& core, worker_spares& spares);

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

}  // namespace weir::detail
