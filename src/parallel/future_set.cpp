// How members enter and leave a future_set.
#include "parallel/future_set.hpp"

#include <utility>

#include "core/executor_state.hpp"
#include "core/task_deque.hpp"
#include "core/task_scope.hpp"
#include "parallel/helping.hpp"

namespace weir::detail {

future_set::future_set(executor&& on, bool is_group)
    : mutex_(is_group && works_with_deque_for(backend_of(on)) ? this_thread().deque->mutex() : own_mutex_),
      is_group_(is_group),
      on_(std::move(on)) {
    if (!on_) throw_empty_executor();
}

future_set::~future_set() {
    while (finished_ != 0) take_finished();
}

void future_set::submit(task work, const task_options& options, starter start) {
    task_access::apply(work, options);
    separate_member& joiner = make_member(*task_access::state(work), is_group_ ? spare_of(work, on_) : task());
    if (!enter(joiner)) task_access::drop(work, cancel_reason::requested);
    try {
        if (work)
            start != nullptr ? start(on_, std::move(work), options) : backend_of(on_).execute(std::move(work), options);
    } catch (...) {
        leave(joiner, false);
        throw;
    }
    watch(joiner);
}

void future_set::submit(group_task& state, const task_options& options) {
    const auto members_own = counted<future_state>::adopt(&state);
    submit(task_access::for_state(state), options);
}

void future_set::submit_plain(group_task& state, task_label label) {
    const thread_context& thread = this_thread();
    if (thread.deque == nullptr || &mutex_ != &thread.deque->mutex() ||
        !try_keep_in_deque(state, label, thread, [] { return true; })) [[unlikely]]
        submit_with_own_lock(state, label);
}

[[gnu::noinline]] void future_set::submit_with_own_lock(group_task& state, task_label label) {
    const thread_context& thread = this_thread();
    // Not if the set's lock is another deque's: two workers must not each hold their own and want the other's.
    if (&mutex_ != &own_mutex_ || !works_with_deque_for(backend_of(on_)) ||
        !try_keep_in_deque(state, label, thread, [&] { return sys::lock(thread.deque->mutex()); }))
        submit(state, {.label = label});
}

/// False if the task must take the usual way, and the state is as it was.
template <class LockDeque>
inline bool future_set::try_keep_in_deque(group_task& state, task_label label, const thread_context& thread,
                                          const LockDeque& lock_deque) {
    task_deque& deque = *thread.deque;
    thread_host& host = *thread.host;
    const bool has_context = thread.locals != nullptr;
    queue_ticket ticket;
    bool wanted = false;
    {
        // A thief needs the set's lock to finish the task, and so finds it a member.
        const sys::lock held(mutex_);
        [[maybe_unused]] const auto deque_held = lock_deque();
        task* const work = cancelled_ ? nullptr : deque.next_task();
        if (work == nullptr || !host.prepare_push(*work)) [[unlikely]]
            return false;
        // A task in a scope would be known to that as well.
        if (has_context && !task_access::try_capture_context(*work)) [[unlikely]]
            return false;
        task_access::point_at(*work, state, label);
        state.owner = this;
        ticket = deque.push_unshared(state, this);
        enlist(state, member_stage::untried);
        wanted = searchers_ != 0;
        if (wanted) [[unlikely]]
            add_reference();
    }
    if (wanted) [[unlikely]]
        notify_and_release();
    if (host.push_needs_confirming()) [[unlikely]]
        confirm_or_submit_again(state, ticket);
    return true;
}

/// If the task is taken back, the usual way will meet the same refusal, and deal with it.
[[gnu::noinline]] void future_set::confirm_or_submit_again(group_task& state, queue_ticket ticket) {
    task work;
    if (this_worker().confirm_push(work, &state, ticket)) return;
    if (!leave_before(member_stage::cancelled, state)) return task_access::drop(work, cancel_reason::requested);
    const auto members_own = counted<future_state>::adopt(&state);
    const task_options options = task_access::options(work);
    submit(std::move(work), options);
}

[[gnu::noinline]] void future_set::notify_and_release() noexcept {
    counted<future_set>::adopt(this)->changed_.notify();
}

void future_set::add(future_state& state) {
    separate_member& joiner = make_member(state, {});
    if (!enter(joiner)) state.cancel(cancel_mode::request_stop);
    watch(joiner);
}

future_set::separate_member& future_set::make_member(future_state& state, task spare) {
    auto& made = *new separate_member;
    made.spare = std::move(spare);
    made.owner = counted<future_set>::share(this).leak();
    made.state = counted<future_state>::share(&state).leak();
    return made;
}

bool future_set::enter(set_member& newcomer) noexcept {
    const sys::lock held(mutex_);
    if (cancelled_) newcomer.moved_at = ++moves_;
    enlist(newcomer, cancelled_ ? member_stage::cancelled : member_stage::joining);
    return !cancelled_;
}

void future_set::watch(separate_member& joined) noexcept {
    // A waiter may destroy the group as soon as this member has left.
    const auto self = counted<future_set>::share(this);
    const auto state = counted<future_state>::share(joined.state);
    bool wanted = false;
    {
        const sys::lock held(mutex_);
        if (joined.where == member_stage::joining) move(joined, member_stage::untried);
        wanted = searchers_ != 0;
    }
    state->listen(joined);
    if (wanted) changed_.notify();
}

void future_set::move(set_member& which, member_stage to) noexcept {
    list(std::exchange(which.where, to)).remove(which);
    list(to).append(which);
    if (to == member_stage::tried || to == member_stage::cancelled) which.moved_at = ++moves_;
}

void future_set::note_trouble() noexcept {
    troubled_ = true;
    at_rest_.store(false, std::memory_order_relaxed);  // a waiter that must see it is ordered after it anyway
}

void set_member::on_ready() noexcept {
    owner->before_judging(*state);
    owner->leave(*this, true);
}

void group_task::finish_as_future() noexcept {
    listen(*this);
    succeed();
}

void group_task::finish_by_itself() noexcept {
    if (!owner->leave_unnoticed(*this)) return finish_as_future();
    release_unshared();
}

void future_set::leave(set_member& which, bool ready) noexcept {
    const auto self = which.built_in ? counted<future_set>::share(this) : counted<future_set>::adopt(this);
    task spare;
    verdict outcome;
    bool ends_waits = false;
    {
        const sys::lock held(mutex_);
        if (!which.built_in) spare = std::move(static_cast<separate_member&>(which).spare);
        if (ready) outcome = judge(*which.state);
        remove(which);
        if (outcome.keep) {
            list(which.where = member_stage::finished).append(which);
            ++finished_;
        }
        if (outcome.cancel_the_rest) outcome.cancel_the_rest = !std::exchange(cancelled_, true);
        ends_waits = satisfied();
    }
    if (outcome.cancel_the_rest) cancel_members();
    if (ends_waits) changed_.notify();
    if (!outcome.keep) destroy(which);
}

void future_set::destroy(set_member& gone) noexcept {
    const auto state = counted<future_state>::adopt(gone.state);
    if (!gone.built_in) delete static_cast<separate_member*>(&gone);
}

void future_set::cancel() noexcept {
    const auto self = counted<future_set>::share(this);
    {
        const sys::lock held(mutex_);
        cancelled_ = true;
        note_trouble();
    }
    cancel_members();
}

void future_set::cancel_members() noexcept {
    // Newest first: stopping a running task frees a worker, which would start the next one queued.
    const auto next = [this]() -> counted<future_state> {
        const sys::lock held(mutex_);
        for (const member_stage from : {member_stage::joining, member_stage::untried, member_stage::tried}) {
            if (!cancelled_ || list(from).empty()) continue;  // a wait may have made the set usable again
            set_member& newest = *list(from).newest;
            move(newest, member_stage::cancelled);
            return counted<future_state>::share(newest.state);
        }
        return {};
    };
    while (const counted<future_state> state = next()) state->cancel(cancel_mode::request_stop);
    changed_.notify();  // a searcher that has not seen them yet must
}

counted<future_state> future_set::take_finished() noexcept {
    set_member* const oldest = list(member_stage::finished).oldest;
    if (oldest == nullptr) return {};
    list(member_stage::finished).remove(*oldest);
    --finished_;
    auto state = counted<future_state>::adopt(std::exchange(oldest->state, nullptr));
    destroy(*oldest);
    return state;
}

}  // namespace weir::detail
