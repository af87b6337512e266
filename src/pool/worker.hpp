// One thread of a pool. All workers are alike: each decides, whenever it goes for a task, whether it is still needed.
#pragma once

#include <weir/task.hpp>
#include <weir/thread.hpp>

#include <memory>
#include <optional>

#include "core/task_run.hpp"
#include "core/thread_context.hpp"
#include "pool/pool_core.hpp"

namespace weir::detail {

/// A worker whose stack is deep in nested tasks has a fresh worker run the next in its place, and sleeps meanwhile.
struct stack_relay {
    thread_host* sleeping = nullptr;
    run_frame* frame = nullptr;
    dependency_walk* helping = nullptr;
    sys::atomic<bool> done = false;
    event_count ended;
};

class worker final : public thread_role, private thread_host, public std::enable_shared_from_this<worker> {
public:
    /// Enrols in the pool's list. It takes `first`, which may be empty, only once its thread has started. With a
    /// relay it runs that task and no other.
    worker(std::shared_ptr<pool_core> pool, thread_info info, task& first, std::shared_ptr<stack_relay> relay);

    /// The calling thread, if it is one of this pool's workers.
    static worker* current(const pool_core& pool) noexcept {
        thread_host* const host = this_thread().host;
        return host != nullptr && &host->pool() == &pool ? static_cast<worker*>(host) : nullptr;
    }

    [[nodiscard]] const thread_info& info() const noexcept { return info_; }
    [[nodiscard]] worker_record& record() const noexcept { return record_; }

    /// From inside another task: one that is waiting for this one, or an adapter's runner.
    void run_nested(task& work) override;

private:
    friend thread_host;

    void started(thread handle) noexcept override;
    void run() override;
    void never_ran() noexcept override;

    [[nodiscard]] executor_state& pool() const noexcept override { return *core_; }
    [[nodiscard]] std::string_view name() const noexcept override { return info_.name; }
    [[nodiscard]] std::size_t index() override;
    [[nodiscard]] bool runs_awaited() const noexcept override { return pool_.options.run_awaited_in_place; }
    void note_steal() noexcept override { add_own(record_.steals); }
    void expect_task() noexcept override { expects_task_ = true; }
    void run_stream(task& first, task_stream& rest) override;
    void relabel(const char* label) noexcept override { record_.show({++tasks_begun_, label, record_.clock.read()}); }

    [[nodiscard]] inline bool should_leave(control seen) const noexcept;
    [[nodiscard]] bool is_unneeded(control seen) const noexcept;

    // worker.cpp
    void work();
    bool next_task(task& into);
    bool look_for_task(task& into);
    bool take_queued(task& into) noexcept;

    bool run_task(task& work, const sys::word** waiters);
    inline activity pause_outer_task() noexcept;
    void run_plumbing(task& work);
    [[nodiscard]] bool needs_only_calling(task& work) const noexcept;
    sys::time_point start_of_next() noexcept;
    bool run_plain_tasks(task& next);
    template <class Next>
    [[gnu::always_inline]] inline bool run_while(task& work, const Next& takes_next);
    inline activity begin(const task& work, sys::time_point since) noexcept;
    inline bool count_ended(const task_run& run) noexcept;
    void invoke_watched(task_run& run, const task& work);
    void record_times(task& work, activity doing, const task_run& run) noexcept;

    bool run_on_fresh_stack(task& work);
    void run_relayed();
    void end_relay() noexcept;
    bool hand_place_on();
    void leave();

    // worker_blocking.cpp
    [[nodiscard]] bool is_last_unblocked() const noexcept override;
    void begin_blocking(blocking kind) noexcept override;
    void end_blocking(blocking kind) noexcept override;
    [[nodiscard]] std::shared_ptr<thread_host> share() noexcept override;

    // worker_idle.cpp
    [[nodiscard]] bool is_in_outermost_task() const noexcept;
    void start_finishing() noexcept override;
    bool stop_finishing() noexcept override;
    bool finish(task& next);
    bool await_task(task& into);
    bool await_call(task& into);
    [[nodiscard]] bool waits_for_hand_over() const noexcept {
        return pool_.hands_off || pool_.limits().threads_first();
    }
    bool search() noexcept;
    void stop_searching() noexcept;
    void wake_as_searcher() noexcept;
    bool park();
    bool retire_while_parked(control seen) noexcept;
    [[nodiscard]] sys::time_point expiry(control seen) const noexcept;

    const std::shared_ptr<pool_core> core_;
    pool_state& pool_;
    task_queue& queue_;
    fifo_queue* const fifo_;
    const thread_info info_;
    worker_record& record_;
    const bool watches_tasks_;  // for hooks, or for a queue that measures its pace
    const std::size_t most_nested_;
    task* first_;
    const std::shared_ptr<stack_relay> relay_;
    thread handle_;
    thread_context* thread_ = nullptr;

    std::uint64_t tasks_begun_ = 0;
    std::uint64_t tasks_at_last_search_ = 0;
    const sys::word* waiters_ = nullptr;  // for the future of the task that has just ended, and yet to be woken
    std::size_t nested_ = 0;
    // How many waits it is in. A blocking_scope in a coroutine may end on another thread.
    sys::stat_counter<std::size_t> blocked_ = 0;
    sys::stat_counter<std::size_t> replaceable_ = 0;
    bool searching_ = false;
    bool expects_task_ = false;
    bool finishing_ = false;
    bool has_mail_ = false;  // it was given a task as it finished, and has not taken that yet
    bool retired_ = false;
    bool took_offer_ = false;
    sys::time_point idle_since_ = sys::never;
    sys::time_point last_end_ = sys::never;  // of a task that was timed, unless the worker has been idle since
    std::size_t label_place_ = 0;            // of the last such task
    sys::spin_history spins_;
    std::optional<std::size_t> index_;
    alignas(sys::false_sharing_size) sleeper sleeper_;
};

[[gnu::always_inline]] inline bool worker::should_leave(control seen) const noexcept {
    return (idle_since_ != sys::never || !pool_.settings.is_usual(seen)) && is_unneeded(seen);
}

[[gnu::always_inline]] inline activity worker::begin(const task& work, sys::time_point since) noexcept {
    const activity doing = {++tasks_begun_, task_access::label(work).c_str(), since};
    record_.show(doing);
    sys::step("run the task");
    return doing;
}

inline bool worker::count_ended(const task_run& run) noexcept {
    if (run.expired()) [[unlikely]] {
        shared_counters::add(pool_.counters.dropped);
        return false;
    }
    add_own(record_.completed);
    if (!run.error()) [[likely]]
        return false;
    add_own(record_.failed);
    run.report_failure();
    return !run.has_future();
}

/// Returns what to show again once the task that is run inside it has ended.
[[gnu::always_inline]] inline activity worker::pause_outer_task() noexcept {
    if (finishing_) stop_finishing();
    activity outer = record_.own_current();
    if (outer.since == sys::never) outer.since = record_.clock.spell().end();  // a later spell may follow meanwhile
    return outer;
}

inline bool worker::is_unneeded(control seen) const noexcept {
    if (seen.stopped() || core_->size.is_surplus(seen, pool_.limits())) return true;
    if (seen.running() && (idle_since_ == sys::never || sys::now() < expiry(seen))) return false;
    return queue_.empty();
}

}  // namespace weir::detail
