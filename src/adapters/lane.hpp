// A backlog of tasks, of which at most `limit` run at once on another executor. A strand is a lane with a limit of 1,
// and a keyed_executor has one such lane for each key in use. A fair_executor is a limit whose tasks each come with a
// key, and whose next task a fair_queue chooses.
//
// A *runner* is a task, sent to the executor below, that runs tasks from the backlog for one *turn*. It is *posted*
// once that executor has accepted it. When it arrives it takes one of the `limit` *places*. A task that returns a
// future may keep that place after the turn, as a *hold*.
//
// The rule: a task enters the backlog only while a runner is posted or a place is taken, and the last of those to go
// leaves the backlog empty. So only an idle lane's first runner has to be admitted below. The others are resumed.
//
// A runner is sent with no lock held, and before the call returns it may have been refused, dropped or even run. A
// submitter's task stays with the submitter throughout, unless the runner arrives in time to take it. Submitters do not
// rely on a runner that another is still sending, so a runner may arrive and find nothing to do.
#pragma once

#include <weir/detail/core/future_state.hpp>
#include <weir/task.hpp>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <list>
#include <memory>
#include <optional>

#include "adapters/fair_queue.hpp"
#include "adapters/lane_backlog.hpp"
#include "adapters/lane_group.hpp"
#include "core/executor_state.hpp"

namespace weir::detail {

class lane_hold;  // NOLINT(cppcoreguidelines-virtual-class-destructor): it is final
class lane_runner;
class outcome_watch;

struct lane_rules {
    enum class kind : std::uint8_t {
        strand,  ///< in order; a task's place is free when its callable returns
        key,     ///< in order; a task holds its place
        limit    ///< by priority, if the pool is; a task holds its place, and lends it to what it waits for
    };

    kind is = kind::strand;
    std::size_t limit = 1;
    std::size_t capacity = task_queue::no_bound;  ///< in a fair lane, for each key
};

class lane : public executor_state {
public:
    lane(std::shared_ptr<lane_group> group, const lane_rules& rules) noexcept;
    ~lane() override;

    void execute(task work, const task_options& options) override;
    bool try_execute(task& work, const task_options& options) override;
    [[nodiscard]] rejected_error refusal() const override { return refusal_for(nullptr); }
    /// The same three. `key` is null unless the lane is fair.
    void execute_for(fair_account* key, task& work);
    bool try_execute_for(fair_account* key, task& work, arrival kind);
    [[nodiscard]] rejected_error refusal_for(const fair_account* key) const;
    [[nodiscard]] std::size_t concurrency() const noexcept override;
    [[nodiscard]] bool caller_may_help() const noexcept override;

    [[nodiscard]] bool is_adapter() const noexcept override { return true; }
    [[nodiscard]] bool orders_by_priority() const noexcept override { return by_priority_; }
    [[nodiscard]] executor_monitor* monitor() const noexcept override { return group_->monitor_; }
    bool run_here(task& work) override;
    task claim(future_state& queued) noexcept override;
    void run_claimed(task& work) override;
    void withdraw(future_state& queued) noexcept override;
    void on_cancelled(future_state& queued) noexcept override { withdraw(queued); }
    [[nodiscard]] counted<future_state> entrance() override;
    [[nodiscard]] bool lends_place(bool own_part) const noexcept override {
        return own_part || rules_.is == lane_rules::kind::limit;
    }

    /// With the lock: a posted runner, a held future or a loan, or null.
    [[nodiscard]] future_state* any_obstacle() const noexcept;
    /// With the lock.
    [[nodiscard]] std::size_t queued() const noexcept { return backlog_.size(); }
    [[nodiscard]] std::size_t running() const noexcept { return places_taken_; }

protected:
    [[nodiscard]] lane_group& group() const noexcept { return *group_; }

private:
    friend lane_hold;
    friend lane_runner;
    class entrance_state;
    class turn;  // NOLINT(cppcoreguidelines-virtual-class-destructor): it is final

    /// Why a runner is sent.
    enum class purpose : std::uint8_t {
        submit,   ///< for a new task, under the overload policy below
        offer,    ///< for a task that must not block
        add,      ///< to fill a free place
        succeed,  ///< to take over the sender's place
    };
    enum class fate : std::uint8_t { posted, took_over, arrived, dropped, refused };
    struct sending;
    template <class T>
    using block_list = std::list<T, block_allocator<T>>;

    [[nodiscard]] std::shared_ptr<lane> share() { return std::static_pointer_cast<lane>(shared_from_this()); }
    void note_offer(task& work);
    bool join_busy_lane(task& work);
    [[gnu::always_inline]] inline void admit_or_throw(fair_account* key, task& work);
    bool admit(const sending& how, std::exception_ptr& error);
    /// If the adapter has a name, or one below it has, and the task is a user's.
    void count(const task& work, executor_monitor::event what) const noexcept {
        if (group_->monitor_ != nullptr && !task_access::is_plumbing(work)) [[unlikely]]
            group_->monitor_->count_through(what);
    }

    // The caller of these holds the lock. Those that call out let go of it meanwhile.
    std::optional<bool> find_runner(const sending& how, std::shared_ptr<lane>& alive, std::exception_ptr& error);
    bool make_room(const fair_account* key);
    /// Returns the task if it is cancelled already.
    task enqueue(task& work);
    task enqueue_fairly(const sending& how);
    [[nodiscard]] queue_ticket next_ticket(const task& work) const noexcept {
        return {by_priority_ ? task_access::priority(work) : 0, group_->tickets_};
    }
    void displace(queue_ticket ticket) noexcept;
    task take_next() noexcept;
    task take_ranked(ranked_tasks::iterator place) noexcept;
    [[nodiscard]] ranked_tasks::iterator fairly_next() noexcept;
    /// The priority of the task that would start next, or 0 if there is none.
    [[nodiscard]] std::int64_t next_priority() noexcept {
        if (!has_had_priorities_ || backlog_.size() == 0) return backlog_.next_priority();
        return task_access::priority(fairly_next()->second);
    }
    [[nodiscard]] fair_charge begin_charge(fair_account& key) noexcept;
    void end_charge(fair_charge& charge) noexcept;
    void release_idle_keys() noexcept;
    fate send_runner(sending& how);
    void add_runners() noexcept;
    void raise_a_runner(std::int64_t priority) noexcept;
    void cancel_runner(lane_runner& unneeded) noexcept;
    void release_place() noexcept;
    void discard_backlog(cancel_reason reason, const std::exception_ptr& error) noexcept;
    void announce_obstacle() noexcept;
    /// From when a task waits behind a hold until the backlog is empty, the pool below must not terminate.
    bool keep_pool_open() noexcept;
    /// After tasks have left the backlog: lets go of idle keys, and of the pool if no task is left.
    void release_unneeded() noexcept;
    [[nodiscard]] bool has_runner() const noexcept { return places_taken_ + posted_.size() > 0; }
    [[nodiscard]] bool wants_runner() const noexcept {
        return places_taken_ + posted_.size() < rules_.limit && posted_.size() < backlog_.size();
    }
    /// A hold of a lane below follows a task in this backlog to this lane's runner.
    [[nodiscard]] bool may_be_awaited_by_a_hold() const noexcept {
        return !holds_.empty() || (below() != nullptr && below()->is_adapter());
    }
    [[nodiscard]] bool has_room(const fair_account* key = nullptr) const noexcept {
        return (key != nullptr ? key->queued() : backlog_.size()) < rules_.capacity && group_->has_room();
    }

    // The caller of these does not.
    void runner_arrived(lane_runner& runner);
    void runner_dropped(lane_runner& runner) noexcept;
    /// Runs one task in a place that the caller has. Returns its future, if that must hold the place.
    counted<future_state> run_in_place(task& work, executor_state* host) {
        if (group_->monitor_ != nullptr && !task_access::is_plumbing(work)) [[unlikely]]
            return run_and_count(work, host);
        return run_uncounted(work, host, nullptr);
    }
    counted<future_state> run_and_count(task& work, executor_state* host);
    counted<future_state> run_uncounted(task& work, executor_state* host, const outcome_watch* watch);
    /// Whose rules a task follows that runs in the calling thread's place: the executor below, or if that is a user's
    /// backend, the pool that turned out to run the runner. Null if there is neither.
    [[nodiscard]] executor_state* host_of_place() const noexcept;
    void drop_with_its_runner(task& work) noexcept;
    void drop(task& work, cancel_reason reason) noexcept;
    [[nodiscard]] bool below_is_shut_down() const noexcept;

    const std::shared_ptr<lane_group> group_;
    const lane_rules rules_;
    const bool by_priority_;
    bool closing_ = false;  // the executor below has shut down, and the runners here are the last
    bool keeps_pool_open_ = false;
    bool has_had_priorities_ = false;  // and is fair, so the backlog's own order does not say which is next
    std::size_t places_taken_ = 0;
    block_list<lane_runner*> posted_;
    block_list<lane_hold*> holds_;
    counted<future_state> entrance_;
    lane_backlog backlog_;
};

/// Lets go of a held mutex for a scope.
class [[nodiscard]] unlocked {
public:
    explicit unlocked(sys::mutex& held) noexcept : held_(held) { held_.unlock(); }
    unlocked(const unlocked&) = delete;
    unlocked& operator=(const unlocked&) = delete;
    ~unlocked() { held_.lock(); }

private:
    sys::mutex& held_;
};

}  // namespace weir::detail
