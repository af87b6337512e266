// The unfinished futures of a task_group or a completion_queue.
#pragma once

#include <weir/detail/core/block.hpp>
#include <weir/detail/core/event_count.hpp>
#include <weir/detail/core/future_state.hpp>
#include <weir/detail/parallel/group_task.hpp>
#include <weir/executor.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/helping_wait.hpp"
#include "core/worker_spares.hpp"
#include "parallel/member_list.hpp"

namespace weir::detail {

/// A member moves down this list, and may skip stages:
///
///     joining    its task is being given to the executor; a cancellation reaches it, a helper does not
///     untried    a waiter may try to run it at once
///     tried      a waiter has done so, and now needs a helping_wait to get further
///     cancelled  the set has cancelled it
///     finished   it is ready, and kept for a reader
///
/// A member enters under the same lock that the set is cancelled under, so either the cancellation finds it or it
/// finds the cancellation. Each member holds a reference to the set until it is ready, unless it is built into a
/// group_task: a group waits for its members before it ends.
class future_set : public reusable_group, public block_allocated {
public:
    ~future_set() override;

    // Relaxed: the caller already holds a reference.
    void add_reference() noexcept { references_.fetch_add(1, std::memory_order_relaxed); }
    void release() noexcept {
        // Each holder's release pairs with the last holder's acquire.
        if (has_one_holder() || references_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
    }

    /// How a task is given to the executor.
    using starter = void (*)(const executor& on, task work, const task_options& options);

    /// Gives the executor a task that has a future, or drops it if the set is cancelled. If that throws, the task is
    /// no member.
    void submit(task work, const task_options& options, starter start = nullptr);
    /// The same for a new state, whose references it takes over.
    void submit(group_task& state, const task_options& options);
    /// The same with no option but a label. On a worker that has a deque in the set's executor, that state is its own
    /// member.
    void submit_plain(group_task& state, task_label label);
    /// Makes a member of a future that is under way.
    void add(future_state& state);
    /// Cancels the members, and those that come later.
    void cancel() noexcept;

    /// For a group: whether it has no member and nothing to tell a waiter, and no member will touch it again. It takes
    /// no lock, and is false for good once anything has gone wrong.
    [[nodiscard]] bool is_at_rest() noexcept {
        return at_rest_.load(std::memory_order_acquire) && mutex_.is_free();  // pairs with the release in remove()
    }

protected:
    /// What to do about a member that has become ready.
    struct verdict {
        bool keep = false;
        bool cancel_the_rest = false;
    };

    /// `is_group`: whether a wait is for every member, and those are parts of the waiter's own work.
    future_set(executor&& on, bool is_group);

    [[nodiscard]] bool has_one_holder() const noexcept { return references_.load(std::memory_order_acquire) == 1; }

    /// Under no lock, while the member still counts as unfinished.
    virtual void before_judging(future_state& /*ready*/) noexcept {}
    /// Under the lock.
    virtual verdict judge(future_state& ready) noexcept = 0;
    /// Under the lock: whether a waiter may go on.
    [[nodiscard]] virtual bool satisfied() const noexcept = 0;

    /// Runs the members that it finds in the calling worker's deque, newest first. Returns is_at_rest().
    bool run_own_members();
    /// Returns false if satisfied() did not hold by the deadline.
    bool wait_until(sys::time_point deadline);
    /// With no deadline, and so running what the members need if this thread may.
    void wait(on_deadlock reaction);

    // Under the lock.
    [[nodiscard]] std::size_t finished() const noexcept { return finished_; }
    [[nodiscard]] std::size_t unfinished() const noexcept { return unfinished_; }
    /// Null if there is none.
    counted<future_state> take_finished() noexcept;
    /// is_at_rest() is false from now on.
    void note_trouble() noexcept;

    [[nodiscard]] const executor& target() const noexcept { return on_; }

    sys::mutex& mutex_;  // its own, or for a group that a worker made, that of the worker's deque
    bool cancelled_ = false;

private:
    friend set_member;
    friend group_task;

    struct separate_member final : set_member, block_allocated {
        task spare;
    };

    /// A helping_wait, and how far down the members it has got. Kept between the waits of one pool, so that each take
    /// from a completion_queue need not start again.
    struct search {
        search(event_count& news, std::uint64_t pool) noexcept : helper(news), pool_id(pool) {}
        helping_wait helper;
        std::uint64_t pool_id;
        std::uint64_t moves_seen = 0;
    };

    member_list& list(member_stage where) noexcept { return members_[static_cast<std::size_t>(where)]; }
    separate_member& make_member(future_state& state, task spare);
    /// Returns false if the set is cancelled. The caller must then cancel the newcomer.
    bool enter(set_member& newcomer) noexcept;
    void watch(separate_member& joined) noexcept;
    void submit_with_own_lock(group_task& state, task_label label);
    template <class LockDeque>
    [[gnu::always_inline]] inline bool try_keep_in_deque(group_task& state, task_label label,
                                                         const thread_context& thread, const LockDeque& lock_deque);
    void confirm_or_submit_again(group_task& state, queue_ticket ticket);
    void notify_and_release() noexcept;
    inline bool run_member_lightly(const thread_context& thread);
    bool run_member(const thread_context& thread);
    // With the lock.
    void enlist(set_member& newcomer, member_stage where) noexcept {
        list(newcomer.where = where).append(newcomer);
        ++unfinished_;
        at_rest_.store(false, std::memory_order_relaxed);  // whoever must wait for this member is told of it later
    }
    void move(set_member& which, member_stage to) noexcept;
    void remove(set_member& which) noexcept {
        list(which.where).remove(which);
        if (--unfinished_ == 0 && !troubled_) at_rest_.store(true, std::memory_order_release);
    }

    void leave(set_member& which, bool ready) noexcept;
    /// Takes out a member that is built in, unless it has got to `stage` or beyond.
    inline bool leave_before(member_stage stage, set_member& built_in) noexcept;
    /// The same for one whose callable has returned, unless another thread may know of it. One that was handed back and
    /// given to another executor may be known to that.
    [[gnu::always_inline]] bool leave_unnoticed(group_task& returned) noexcept {
        return returned.is_alone(task_status::running) && leave_before(member_stage::tried, returned);
    }
    static void destroy(set_member& gone) noexcept;
    void cancel_members() noexcept;
    bool try_one();
    void search_until_changed(std::unique_ptr<search>& own, on_deadlock reaction);

    const bool is_group_;
    bool troubled_ = false;
    sys::mutex own_mutex_;
    sys::atomic<bool> at_rest_ = true;
    executor on_;
    std::array<member_list, static_cast<std::size_t>(member_stage::finished) + 1> members_;
    std::size_t unfinished_ = 0;
    std::size_t finished_ = 0;
    std::uint64_t moves_ = 0;
    std::uint32_t searchers_ = 0;  // waiters who want to hear of each new member
    event_count changed_;
    std::unique_ptr<search> kept_search_;
    sys::stat_counter<std::size_t> references_ = 1;
};

[[gnu::always_inline]] inline bool future_set::leave_before(member_stage stage, set_member& built_in) noexcept {
    {
        const sys::lock held(mutex_);
        if (built_in.where >= stage) return false;
        built_in.owner = nullptr;
        remove(built_in);
        if (unfinished_ != 0 || !changed_.has_waiters()) [[likely]]
            return true;
        add_reference();
    }
    notify_and_release();
    return true;
}

}  // namespace weir::detail
