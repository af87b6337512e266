// A worker's part in the short ways that a tree of groups or coroutines takes.
#include "core/scoped_value.hpp"
#include "pool/worker.hpp"

namespace weir::detail {

bool thread_host::prepare_push(task& empty) noexcept {
    const pool_state& pool = static_cast<worker&>(*this).pool_;
    if (!pool.word.load().running() || pool.listing.inherited()) return false;
    task_access::submitted_at(empty) = sys::never;
    admission::note_time(pool, empty);
    return true;
}

bool thread_host::push_needs_confirming() const noexcept {
    return admission::needs_confirming(static_cast<const worker&>(*this).pool_);
}

bool thread_host::confirm_push(task& back, const future_state* state, queue_ticket ticket) {
    const auto& self = static_cast<worker&>(*this);
    return self.core_->way_in.confirm(self.pool_, back, state, ticket);
}

nesting thread_host::nesting_allowed() const noexcept {
    const auto& self = static_cast<const worker&>(*this);
    if (self.nested_ >= self.most_nested_ / 2 || self.pool_.word.load().stopped()) return nesting::none;
    return self.pool_.limits().reads_clock() || self.watches_tasks_ ? nesting::whole : nesting::light;
}

nesting thread_host::nesting_out_of_turn() noexcept {
    const auto& self = static_cast<worker&>(*this);
    if (!self.pool_.stealing->may_skip_turn(*self.thread_->deque)) return nesting::none;
    const nesting allowed = nesting_allowed();
    return allowed == nesting::light && self.thread_->frame->rules.run->has_given_token() ? nesting::whole : allowed;
}

bool thread_host::run_started(future_state& state, task_label label) {
    auto& self = static_cast<worker&>(*this);
    const activity outer = self.pause_outer_task();
    const scoped_value deeper(self.nested_, self.nested_ + 1);
    task work;
    task_access::point_at(work, state, label);
    self.begin(work, self.record_.clock.read());
    task_run run(work, state, *self.core_, *self.thread_);
    run.invoke();
    self.count_ended(run);
    self.record_.show(outer);
    return run.leave_finishing_to_caller();
}

/// The current task is a stretch too, so it has no label, and what is left of it may as well count from now.
void thread_host::run_as_part(std::coroutine_handle<> stretch) {
    auto& self = static_cast<worker&>(*this);
    self.relabel("");
    const scoped_value deeper(self.nested_, self.nested_ + 1);
    stretch.resume();
    if (task_run& run = *self.thread_->frame->rules.run; run.has_given_token()) [[unlikely]]
        run.retire_token();
    add_own(self.record_.completed);
}

}  // namespace weir::detail
