#include "core/task_scope.hpp"

#include <weir/duration.hpp>

#include <algorithm>
#include <bit>
#include <utility>

#include "core/thread_context.hpp"

namespace weir::detail {
namespace {

/// In place of a scope's timeout_counters.
constexpr std::uint64_t timed_out = ~std::uint64_t{0};

bool has_timed_out(const future_state& state) noexcept {
    return state.status() == task_status::cancelled && state.reason() == cancel_reason::timed_out;
}

}  // namespace

// NOLINTNEXTLINE(cppcoreguidelines-virtual-class-destructor): it is final
class task_scope::state_member final : public scope_member, public block_allocated {
public:
    state_member(task_scope& scope, future_state& state) noexcept
        : scope_(scope), state_(counted<future_state>::share(&state)) {}

private:
    counted<future_state> share_state() noexcept override { return state_; }
    [[nodiscard]] bool only_leaves_a_scope() const noexcept override { return true; }

    void on_ready() noexcept override {
        scope_.leave(this);
        delete this;
    }

    task_scope& scope_;
    counted<future_state> state_;
};

/// Starts with three references: the task's, the timer's, and its own while it is live.
task_scope::task_scope(const context& values, task_scope* parent, future_state& owner) noexcept
    : context_node(values, this, 3),
      clock_(parent != nullptr ? parent->clock_ : deadline_clock()),
      owner_(counted<future_state>::share(&owner)) {
    inherit_deadline(parent);
}

void task_scope::inherit_deadline(const task_scope* parent) noexcept {
    deadline = parent != nullptr ? parent->deadline : sys::never;
    if (parent == nullptr) return;
    label_ = parent->label_;
    limit_ = parent->limit_;
}

task_scope* task_scope::current() noexcept {
    const context_node* const values = this_thread().locals;
    return values != nullptr ? values->scope() : nullptr;
}

task_scope* task_scope::of(const task& work) noexcept {
    const context_node* const values = task_access::context_of(work);
    return values != nullptr ? values->scope() : nullptr;
}

context task_scope::open(const context& values, future_state& owner, const char* label, duration limit) {
    task_scope* const parent = values ? values->scope() : nullptr;
    auto scope = counted<task_scope>::adopt(new task_scope(values, parent, owner));
    const sys::time_point own = deadline_after(scope->clock_.now(), limit);
    if (own < scope->deadline) {
        scope->deadline = own;
        scope->label_ = label;
        scope->limit_ = std::max(limit, duration());
        scope->armed_ = limit > duration();
    }
    try {
        scope->armed_ ? scope->clock_.arm(*scope, own) : scope->release();
    } catch (...) {
        scope.leak()->release(3);
        throw;
    }

    std::optional<cancel_reason> doom;
    if (parent != nullptr) {
        scope->parent_ = counted<task_scope>::share(parent);
        doom = parent->enter(*scope);
    }
    // A task with no future is left for its executor to drop, which then hears of it.
    if (limit <= duration() && !owner.is_stand_in()) doom = cancel_reason::timed_out;
    owner.open_scope(static_cast<owners_listener&>(*scope));
    if (doom) scope->cancel(*doom);
    return context::adopt(scope.leak());
}

void task_scope::add(future_state& state) {
    auto* const member = new state_member(*this, state);
    const std::optional<cancel_reason> doom = enter(*member);
    state.listen(*member);
    if (doom) state.cancel(cancel_mode::request_stop, cause_for(*doom));
}

/// Returns the reason if the scope is cancelled. The newcomer must leave() in either case.
std::optional<cancel_reason> task_scope::enter(scope_member& newcomer) noexcept {
    const sys::lock held(mutex_);
    if (unfinished_++ == 0) add_reference();
    if (cancelled_) return static_cast<cancel_reason>(reason_);
    newcomer.older_ = std::exchange(newest_, &newcomer);
    if (newcomer.older_ != nullptr) newcomer.older_->newer_ = &newcomer;
    return std::nullopt;
}

/// With the lock.
void task_scope::unlist(scope_member& member) noexcept {
    if (member.older_ == &member) return;
    (member.newer_ != nullptr ? member.newer_->older_ : newest_) = member.older_;
    if (member.older_ != nullptr) member.older_->newer_ = member.newer_;
    member.older_ = &member;
}

/// The last to leave ends the scope, which then leaves its parent. A loop, since scopes may be nested to any depth.
/// With no member, it is the owner that leaves.
void task_scope::leave(scope_member* member) noexcept {
    counted<future_state> owner;
    counted<task_scope> ended;  // `member` is part of it
    counted<task_scope> next;
    for (task_scope* scope = this; scope != nullptr; scope = next.get()) {
        counted<task_scope> parent;
        {
            const sys::lock held(scope->mutex_);
            if (member != nullptr) {
                scope->unlist(*member);
            } else {
                owner = std::move(scope->owner_);
            }
            if (--scope->unfinished_ != 0) return;
            parent = std::move(scope->parent_);
        }
        const bool disarmed = scope->armed_ && scope->clock_.disarm(*scope);
        if (!parent) return scope->release(disarmed ? 2 : 1);
        ended = counted<task_scope>::adopt(scope);
        if (disarmed) scope->release();
        member = scope;
        next = std::move(parent);
    }
}

/// The deadline may come first. Whichever is second counts.
void task_scope::note_given(timeout_counters to) noexcept {
    if (given_to_.exchange(std::bit_cast<std::uint64_t>(to)) == timed_out) to.count();
}

void task_scope::on_owner_ready() noexcept {
    if (has_timed_out(*owner_)) std::bit_cast<timeout_counters>(given_to_.exchange(timed_out)).count();
    // An owner that ends just as it is cancelled takes this listener off its list before the canceller looks there.
    if (owner_->stop_requested()) cancel(owner_->reason());
    leave(nullptr);
}

void task_scope::fire() noexcept {
    counted<task_scope>::adopt(this)->cancel(cancel_reason::timed_out);
}

future_listener* task_scope::on_owner_stopped() noexcept {
    if (!mark_cancelled(owner_->reason())) return nullptr;
    add_reference();
    return static_cast<scope_canceller*>(this);
}

/// Returns whether this was the first.
bool task_scope::mark_cancelled(cancel_reason reason) noexcept {
    const sys::lock held(mutex_);
    if (!cancelled_) reason_ = static_cast<std::uint8_t>(reason);
    return !std::exchange(cancelled_, true);
}

void task_scope::cancel(cancel_reason reason) noexcept {
    if (!mark_cancelled(reason)) return;
    add_reference();
    tell_listener(static_cast<scope_canceller&>(*this));
}

/// The owner first, so that it cannot succeed on seeing a member cancelled. Then the newest, since stopping a running
/// task frees a worker, which would start the next one queued.
void task_scope::cancel_members() noexcept {
    const auto own = counted<task_scope>::adopt(this);
    counted<future_state> state;
    {
        const sys::lock held(mutex_);
        state = owner_;
    }
    const cancel_cause cause = cause_for(static_cast<cancel_reason>(reason_));
    for (counted<task_scope> inner;;) {
        if (state) std::exchange(state, {})->cancel(cancel_mode::request_stop, cause);
        if (inner) std::exchange(inner, {})->cancel(cause.reason);
        const sys::lock held(mutex_);
        if (newest_ == nullptr) return;
        state = newest_->share_state();
        inner = counted<task_scope>::adopt(newest_->share_scope());
        unlist(*newest_);
    }
}

cancel_cause task_scope::cause_for(cancel_reason reason) const noexcept {
    return reason == cancel_reason::timed_out ? overdue().value_or(reason) : reason;
}

duration task_scope::time_left() const noexcept {
    if (deadline == sys::never) return duration::max();
    return std::max<duration>(deadline - clock_.now(), {});
}

std::optional<cancel_cause> task_scope::overdue() const noexcept {
    if (deadline == sys::never || !clock_.has_reached(deadline)) return std::nullopt;
    return cancel_cause(label_, limit_);
}

std::optional<cancel_cause> task_scope::cancelled_or_overdue() noexcept {
    if (const std::optional<cancel_cause> late = overdue()) return late;
    const sys::lock held(mutex_);
    return cancelled_ ? std::optional(cause_for(static_cast<cancel_reason>(reason_))) : std::nullopt;
}

void task_scope::lift_deadline() noexcept {
    if (!armed_ || !clock_.disarm(*this)) return;
    inherit_deadline(parent_.get());
    release();
}

void join_scope(future_state& state) {
    task_scope* const scope = task_scope::current();
    if (scope == nullptr) return;
    try {
        scope->add(state);
    } catch (...) {
        state.cancel(cancel_mode::request_stop, cancel_reason::abandoned);
        throw;
    }
}

}  // namespace weir::detail
