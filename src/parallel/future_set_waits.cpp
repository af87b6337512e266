// How a thread waits for a future_set, and runs what the members need meanwhile.
#include <new>
#include <utility>

#include "core/run_frame.hpp"
#include "core/task_deque.hpp"
#include "parallel/future_set.hpp"
#include "parallel/helping.hpp"

namespace weir::detail {

bool future_set::run_own_members() {
    const thread_context& thread = this_thread();
    while (!is_at_rest()) {
        if (thread.deque == nullptr || thread.first_deferred != nullptr) return false;
        if (!run_member_lightly(thread) && !run_member(thread)) return false;
    }
    return true;
}

/// One lock covers taking the task and starting it. False if that will not do for the newest member in the deque.
[[gnu::always_inline]] inline bool future_set::run_member_lightly(const thread_context& thread) {
    task_deque& deque = *thread.deque;
    thread_host& host = *thread.host;
    if (&mutex_ != &deque.mutex() || thread.locals != nullptr || host.nesting_allowed() != nesting::light) [[unlikely]]
        return false;
    group_task* member = nullptr;
    task_label label;
    {
        const sys::lock held(deque.mutex());
        // Under the set's lock, no other thread can come to know of it.
        member = static_cast<group_task*>(deque.take_lone_part_of(this, [&](const task& work) {
            label = task_access::label(work);
            return true;
        }));
        if (member == nullptr) [[unlikely]]
            return false;
        member->start_unshared();
    }
    if (!host.run_started(*member, label)) [[unlikely]]
        return true;
    if (leave_unnoticed(*member)) [[likely]] {
        delete member;  // both of its references are this thread's
    } else {
        counted<group_task>::adopt(member)->finish_as_future();
    }
    return true;
}

[[gnu::noinline]] bool future_set::run_member(const thread_context& thread) {
    task work;
    if (thread.deque->home().stopping() || !thread.deque->take_part_of(this, work)) return false;
    thread.host->run_nested(work);
    return true;
}

bool future_set::wait_until(sys::time_point deadline) {
    const auto done = [this] {
        const sys::lock held(mutex_);
        return satisfied();
    };
    return block_on(changed_, done, deadline);
}

void future_set::wait(on_deadlock reaction) {
    const bool runs_spares = executor_state::of(on_) == nullptr && backend_of(on_).caller_may_help();
    if (this_thread().frame == nullptr && !runs_spares) return static_cast<void>(wait_until(sys::never));

    std::unique_ptr<search> own;
    for (;;) {
        run_deferred_listeners();
        if (try_one()) continue;
        {
            const sys::lock held(mutex_);
            if (satisfied()) {
                if (unfinished() != 0) own.swap(kept_search_);
                return;
            }
            if (!own && kept_search_ && kept_search_->pool_id == this_thread().pool_id) own.swap(kept_search_);
        }
        try {
            search_until_changed(own, reaction);
        } catch (const std::bad_alloc&) {
            own.reset();
            wait_until(deadline_after(pause_without_memory));
        }
    }
}

/// False if the wait is over, or no member is untried.
bool future_set::try_one() {
    counted<future_state> state;
    task spare;
    const bool may_help = backend_of(on_).caller_may_help();
    {
        const sys::lock held(mutex_);
        if (satisfied() || list(member_stage::untried).empty()) return false;
        set_member& oldest = *list(member_stage::untried).oldest;
        move(oldest, member_stage::tried);
        if (cancelled_) return true;
        state = counted<future_state>::share(oldest.state);
        if (may_help && !oldest.built_in) spare = std::move(static_cast<separate_member&>(oldest).spare);
    }
    if (spare) run_spare(spare, on_);
    run_if_queued_here(*state, is_group_);
    return true;
}

/// Returns once the wait is over, or there are members that the search has not seen.
void future_set::search_until_changed(std::unique_ptr<search>& own, on_deadlock reaction) {
    if (!own) own = std::make_unique<search>(changed_, this_thread().pool_id);
    const auto add = [&](const set_member& one) {
        if (!is_beyond_help(*one.state))
            own->helper.add(
                {counted<future_state>::share(one.state), is_group_ ? need::certain : need::useful, is_group_});
    };
    const auto leave_searchers = [](future_set* set) {
        const sys::lock held(set->mutex_);
        --set->searchers_;
    };
    std::unique_ptr<future_set, decltype(leave_searchers)> searching;
    {
        const sys::lock held(mutex_);
        for (const member_stage where : {member_stage::tried, member_stage::cancelled}) {
            const set_member* unseen = nullptr;
            for (set_member* each = list(where).newest; each != nullptr && each->moved_at > own->moves_seen;
                 each = each->older)
                unseen = each;
            for (; unseen != nullptr; unseen = unseen->newer) add(*unseen);
        }
        // One of these may be the waiting task itself.
        for (set_member* each = list(member_stage::joining).oldest; each != nullptr; each = each->newer) add(*each);
        own->moves_seen = moves_;
        ++searchers_;
        searching.reset(this);
    }
    const auto changed = [&] {
        const sys::lock held(mutex_);
        return satisfied() || !list(member_stage::untried).empty() || moves_ != own->moves_seen;
    };
    own->helper.work_until(changed, reaction);
}

}  // namespace weir::detail
