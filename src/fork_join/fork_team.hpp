// What turns a fixed thread_pool into a fork_join_pool. The pool keeps the threads, the queue and the life cycle.
//
// An idle worker becomes a thief by running a *call*: a task of the pool that steals one fork. At most one call is out
// at a time, so while every worker is busy it stays in the queue, and a fork costs one load of `called_`. A thief that
// leaves forks behind makes the next call.
//
// After shutdown the pool takes no calls, and workers leave once the queue is empty. So a leaving worker *lingers* in
// its exit hook and answers calls there, until no worker is left in a task.
#pragma once

#include <weir/detail/core/event_count.hpp>
#include <weir/detail/sys.hpp>
#include <weir/pool_options.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/executor_state.hpp"
#include "core/worker_slots.hpp"
#include "fork_join/fork_worker.hpp"

namespace weir::detail {

class fork_team : public std::enable_shared_from_this<fork_team> {
public:
    explicit fork_team(std::size_t threads);

    /// Gives the options the size, hooks and thread factory of a pool for this team, which they then own.
    void equip(pool_options& options);
    /// Before the pool has a task.
    void serve(executor_state& pool) noexcept { pool_ = &pool; }
    [[nodiscard]] executor_state& pool() const noexcept { return *pool_; }

    /// After a fork. Pairs with answer_call(): each side writes its own variable and then reads the other's.
    void call_for_thief() noexcept {
        if (!called_.load()) make_call();
    }

    [[nodiscard]] bool has_forks() const noexcept;
    [[nodiscard]] std::size_t threads() const noexcept { return threads_; }

private:
    class duty;

    void make_call() noexcept;
    void answer_call();
    void enter() noexcept;
    void leave();
    void linger();

    const std::size_t threads_;
    worker_slots<fork_worker> workers_;
    executor_state* pool_ = nullptr;  // kept alive by whoever uses it: a worker, or the fork_join_pool
    sys::paired<bool> called_ = false;
    sys::atomic<std::size_t> on_duty_ = 0;
    sys::atomic<std::size_t> lingering_ = 0;
    event_count lingerers_;
};

}  // namespace weir::detail
