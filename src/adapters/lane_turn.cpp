// What a runner does once it has arrived. The words are defined in lane.hpp.
#include <algorithm>
#include <chrono>
#include <new>
#include <optional>
#include <utility>

#include "adapters/lane_hold.hpp"
#include "adapters/lane_runner.hpp"
#include "core/dependency_walk.hpp"
#include "core/outcome_watch.hpp"
#include "core/task_run.hpp"
#include "sys/platform.hpp"

namespace weir::detail {
namespace {

/// A turn is the tasks that were waiting when it began, up to this many and for about this long. The runner then goes
/// to the back of the queue below, unless that is empty, so that a busy lane keeps no other task from a thread.
constexpr std::size_t most_tasks_in_a_turn = 256;
constexpr std::chrono::milliseconds longest_turn(1);
constexpr std::chrono::microseconds gathering(3);

/// Reading the clock costs about as much as an empty task, so while tasks are this short it is read only now and then.
constexpr std::chrono::microseconds short_stretch(10);
constexpr std::size_t most_tasks_between_readings = 8;

class turn_clock {
public:
    /// After each task.
    bool is_up() noexcept {
        if (++unread_ < stride_) return false;
        const sys::time_point now = sys::quick_now();
        stride_ = now - read_at_ < short_stretch ? std::min(2 * stride_, most_tasks_between_readings) : 1;
        unread_ = 0;
        read_at_ = now;
        return now - began_ >= longest_turn;
    }

private:
    sys::time_point began_ = sys::quick_now();
    sys::time_point read_at_ = began_;
    std::size_t stride_ = 1;
    std::size_t unread_ = 0;
};

}  // namespace

/// Its end gives up the place, unless it has passed that on.
class lane::turn final : task_stream {
public:
    turn(lane& owner, std::int64_t priority, const fair_charge& for_first) noexcept
        : lane_(owner),
          group_(*owner.group_),
          priority_(priority),
          in_group_(&group_),
          in_lane_(&owner),
          charge_(for_first) {}
    turn(const turn&) = delete;
    turn& operator=(const turn&) = delete;

    /// Still having the place here means shutdown_now(), or pthread_exit() in a task.
    ~turn() {
        if (!has_place_) return;
        const sys::lock held(group_.mutex_);
        unclaim();
        if (charge_) lane_.end_charge(charge_);
        lane_.release_place();
    }

    /// Runs `first` and then up to `length` tasks from the backlog. `way_in` is the lane's entrance, if it has one.
    void take(task& first, std::size_t length, const future_state* way_in) {
        const thread_host* const thread = this_thread().host;
        dependency_walk* const walk = this_thread().helping;
        if (walk != nullptr && way_in != nullptr) awaited_ = walk->first_behind(*way_in);
        // Under `caller_runs`, a submitter runs only its own task, and what that waits for.
        const bool guest = host_ != nullptr && (thread == nullptr || &thread->pool() != host_);
        left_ = guest && !awaited_ ? 0 : length;
        may_stay_ = host_ != nullptr && !guest && walk == nullptr && lane_.below() == host_;
        streams_ = may_stay_ && group_.monitor_ == nullptr;
        if (first) run(first);
        while (has_place_ && !stopped()) {
            if (task work = claimed_ > 0 && left_ > 0 ? next_claimed() : claim()) run(work);
        }
    }

private:
    [[nodiscard]] bool stopped() const noexcept { return host_ != nullptr && host_->stopping(); }

    void run(task& work) {
        if (claimed_ > 0 && streams_ && task_access::is_plain(work) &&
            this_worker().nesting_allowed() == nesting::light) {
            this_worker().run_stream(work, *this);
        } else if (counted<future_state> unfinished = lane_.run_in_place(work, host_)) {
            runner_run_.note_nearly_done();
            has_place_ = !lane_hold::start(lane_, *unfinished, nullptr, charge_);
        }
        if (left_ > 0 && clock_.is_up()) left_ = 0;
    }

    bool next_plain(task& into) noexcept override {
        if (claimed_ == 0 || left_ == 0 || !task_access::is_plain(lane_.backlog_.front_claimed())) return false;
        if (clock_.is_up()) {
            left_ = 0;
            return false;
        }
        ::new (&into) task(next_claimed());
        return true;
    }

    /// The next task, or none if there is something to do first. A strand's runner claims a whole run of tasks, and so
    /// leaves the lock to the submitters until it has run them.
    [[gnu::always_inline]] task claim() {
        if (last_claim_ > 1 && last_claim_ < most_tasks_in_a_turn && holds_up_nothing()) let_tasks_gather();
        last_claim_ = 0;
        const sys::lock held(group_.mutex_);
        unclaim();
        if (group_.fair_order_ != nullptr) {
            lane_.end_charge(charge_);
            lane_.release_idle_keys();
        }
        if (left_ == 0 && lane_.backlog_.size() != 0 && holds_up_nothing()) start_afresh();
        if (lane_.backlog_.size() == 0) {
            retire();
        } else if (is_over()) {
            yield();
        } else if (awaited_ && lane_.rules_.is == lane_rules::kind::limit) {
            return take_awaited();
        } else if (group_.fair_order_ != nullptr) {
            --left_;
            return take_charged(lane_.fairly_next());
        } else {
            claimed_ = lane_.rules_.is == lane_rules::kind::strand ? lane_.backlog_.claim(left_) : 0;
            group_.unclaimed_ -= last_claim_ = claimed_;
            if (claimed_ > 0) return next_claimed();
            --left_;
            return lane_.take_next();
        }
        return {};
    }

    /// Whether a new runner would only be taken at once by this worker or another.
    [[nodiscard]] bool holds_up_nothing() const noexcept { return may_stay_ && host_->has_time_to_spare(); }

    /// A runner that keeps up with a stream of tasks would take the submitter's cache lines away after every few.
    static void let_tasks_gather() noexcept {
        sys::spin_history unused;
        sys::spin_until([] { return true; }, {gathering, gathering}, unused);
    }

    void start_afresh() noexcept {
        left_ = most_tasks_in_a_turn;
        clock_ = {};
        awaited_.reset();
        priority_ = lane_.next_priority();
    }

    /// A runner that a waiter has claimed runs no more than that needs. Any other runs no task that is less urgent
    /// than it was itself.
    [[nodiscard]] bool is_over() const noexcept {
        if (left_ == 0) return true;
        if (awaited_) return !*awaited_ || (*awaited_)->status() != task_status::pending;
        return lane_.next_priority() < priority_;
    }

    task take_awaited() noexcept {
        left_ = 0;
        ranked_tasks& ranked = lane_.backlog_.ranked;
        const auto place = find_task(ranked, (*awaited_)->ticket(), awaited_->get());
        return place != ranked.end() ? take_charged(place) : task();
    }

    [[gnu::noinline]] task take_charged(ranked_tasks::iterator place) noexcept {
        if (fair_queue* const order = group_.fair_order_) charge_ = order->start(order->owner_of(place->first));
        return lane_.take_ranked(place);
    }

    task next_claimed() noexcept {
        --left_;
        group_.claimed_.store(--claimed_, std::memory_order_relaxed);
        return lane_.backlog_.pop_claimed();
    }

    void unclaim() noexcept {
        if (claimed_ == 0) return;
        lane_.backlog_.unclaim(claimed_);
        group_.unclaimed_ += std::exchange(claimed_, 0);
        group_.claimed_.store(0, std::memory_order_relaxed);
    }

    void retire() noexcept {
        has_place_ = false;
        runner_run_.note_nearly_done();
        lane_.release_place();
    }

    /// Passes the place to a new runner. If that cannot be posted, or has nobody to wait behind, this one goes on.
    void yield() {
        sending how = {purpose::succeed};
        const fate outcome = lane_.send_runner(how);
        has_place_ = outcome != fate::posted && outcome != fate::took_over;
        if (outcome == fate::posted) return lane_.release_place();
        if (outcome == fate::took_over) return;

        start_afresh();
        if (outcome != fate::refused || lane_.closing_) return;
        const bool shut_down = [this] {
            const unlocked outside(group_.mutex_);
            return lane_.below_is_shut_down();
        }();
        lane_.closing_ = lane_.closing_ || shut_down;
    }

    lane& lane_;
    lane_group& group_;
    std::int64_t priority_;
    const task_run& runner_run_ = task_run::current();
    executor_state* const host_ = runner_run_.owner();  // the pool that is running the runner, and so its tasks
    const run_frame in_group_;
    const run_frame in_lane_;
    fair_charge charge_;  // for the task in hand, in a fair lane
    std::optional<counted<future_state>> awaited_;
    turn_clock clock_;
    bool has_place_ = true;
    std::size_t left_ = 0;
    std::size_t claimed_ = 0;
    std::size_t last_claim_ = 0;
    bool may_stay_ = false;
    bool streams_ = false;  // nothing need be done between two plain tasks
};

void lane::runner_arrived(lane_runner& runner) {
    task first;
    fair_charge charge;
    std::size_t length = 0;
    const future_state* way_in = nullptr;
    {
        const sys::lock held(group_->mutex_);
        sending* const how = runner.being_sent;
        if (how == nullptr) posted_.erase(runner.place);
        if (how != nullptr) how->outcome = fate::arrived;
        if (how != nullptr && how->why == purpose::succeed) {
            if (how->sender == &this_thread()) return;
            how->outcome = fate::took_over;
        } else {
            const bool takes_offer = how != nullptr && how->offered != nullptr && backlog_.size() == 0;
            if (places_taken_ == rules_.limit || (backlog_.size() == 0 && !takes_offer))
                return task_run::current().note_nearly_done();
            if (takes_offer) {
                first = std::move(*how->offered);
                if (how->key != nullptr) charge = begin_charge(*how->key);
                how->outcome = fate::took_over;
            }
            ++places_taken_;
            ++group_->working_;
        }
        length = std::min(backlog_.size(), most_tasks_in_a_turn);
        way_in = entrance_.get();
    }
    turn(*this, runner.priority, charge).take(first, length, way_in);
}

counted<future_state> lane::run_uncounted(task& work, executor_state* host, const outcome_watch* watch) {
    auto future = counted<future_state>::share(task_access::state(work));
    const bool may_hold = future && rules_.is != lane_rules::kind::strand && !future->is_plain_call();
    if (may_hold) future->note_holds_place(*this);
    if (host == nullptr || !host->run_here(work)) {
        run_frame reported_below(nullptr);
        if (errors() != nullptr) reported_below.rules.errors = errors();
        task_run run(work, nullptr);
        if (run.start()) run.invoke();
        run.report_failure();
        if (watch != nullptr) watch->hear_of(run);
    }
    if (!future) return {};
    if (may_hold && !future->ready()) return future;
    future->leave_home();
    return {};
}

}  // namespace weir::detail
