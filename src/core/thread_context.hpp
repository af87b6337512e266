// What weir knows about the calling thread.
#pragma once

#include <weir/detail/core/context.hpp>
#include <weir/detail/core/future_state.hpp>
#include <weir/detail/sys.hpp>
#include <weir/task_options.hpp>

#include <coroutine>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

namespace weir {
class task;
}

namespace weir::detail {

class dependency_walk;  // NOLINT(cppcoreguidelines-virtual-class-destructor): it is final
class error_sink;
class executor_state;
class run_frame;
class task_deque;
class worker_spares;

/// What a worker's wait means for its pool.
enum class blocking : bool {
    replaceable,  ///< another worker could use its CPU meanwhile
    joining       ///< it waits for a fork that a thief is running, and helps with that as soon as it can
};

/// How a worker may run a task inside the current one, if that could just as well be run later.
enum class nesting : std::uint8_t {
    none,   ///< its pool is stopped, or its stack is deep
    whole,  ///< by run_nested(), since the pool times its tasks or has hooks for them
    light
};

/// Tasks that an adapter has for a worker, one after another.
class task_stream {
public:
    /// Moves the next into `into`, which is empty, if there is one and it is plain.
    virtual bool next_plain(task& into) noexcept = 0;

protected:
    ~task_stream() = default;
};

/// The worker that a thread is.
class thread_host {
public:
    thread_host(const thread_host&) = delete;
    thread_host& operator=(const thread_host&) = delete;

    [[nodiscard]] virtual executor_state& pool() const noexcept = 0;
    [[nodiscard]] virtual std::string_view name() const noexcept = 0;
    /// See this_task::worker_index().
    [[nodiscard]] virtual std::size_t index() = 0;
    /// The pool's `run_awaited_in_place`.
    [[nodiscard]] virtual bool runs_awaited() const noexcept = 0;
    /// Whether every other worker is blocked in one of weir's waits.
    [[nodiscard]] virtual bool is_last_unblocked() const noexcept = 0;
    virtual void begin_blocking(blocking kind) noexcept = 0;
    /// On any thread.
    virtual void end_blocking(blocking kind) noexcept = 0;
    [[nodiscard]] virtual std::shared_ptr<thread_host> share() noexcept = 0;
    /// Shows another label for what it is running.
    virtual void relabel(const char* label) noexcept = 0;
    virtual void note_steal() noexcept = 0;
    /// Another thread is about to submit a task. So the worker's next search is longer, and not left to others.
    virtual void expect_task() noexcept = 0;
    /// Runs a task of its pool inside the current one.
    virtual void run_nested(task& work) = 0;

    // Every task of a tree passes through some of the next few. So they are not virtual, but defined by the pool, whose
    // worker is the only kind of host.
    /// Under the lock of the worker's deque, before a task goes straight into its next_task(). False if that must take
    /// the usual way.
    bool prepare_push(task& empty) noexcept;
    /// Afterwards, under no lock: the second look. False in the usual case, where that finds nothing to do.
    [[nodiscard]] bool push_needs_confirming() const noexcept;
    /// If it does. False if the pool was shut down meanwhile, and `back` has the task, uncounted.
    bool confirm_push(task& back, const future_state* state, queue_ticket ticket);
    [[nodiscard]] nesting nesting_allowed() const noexcept;
    /// The same, for a stretch in its deque that would otherwise wait for its turn. The current task is a stretch too.
    nesting nesting_out_of_turn() noexcept;

    // These three need nesting::light.
    /// What the pool's run_here() does, for a plain task and then for those of `rest`. It may stop after any.
    virtual void run_stream(task& first, task_stream& rest) = 0;
    /// For the state of a task with no extras, which the caller has started. It takes over the task's reference, unless
    /// it returns true: the caller must then have the state finish by itself.
    bool run_started(future_state& state, task_label label);
    /// Counts and shows a coroutine's stretch as a task of the pool, but runs it as a part of the current task. A stop
    /// token that it takes is its own.
    void run_as_part(std::coroutine_handle<> stretch);

    /// A worker is *finishing* from the end of its task's callable until it goes for the next. It counts as free
    /// meanwhile, so that whoever sees the task's future ready finds it so.
    virtual void start_finishing() noexcept = 0;
    /// Before it runs users' code or blocks after all. Returns whether it was finishing.
    virtual bool stop_finishing() noexcept = 0;

protected:
    thread_host() = default;
    ~thread_host() = default;
};

struct thread_context {
    run_frame* frame = nullptr;      ///< the innermost
    context_node* locals = nullptr;  ///< owns a reference
    thread_host* host = nullptr;
    task_deque* deque = nullptr;  ///< on a worker of a fork_join_pool
    worker_spares* spares = nullptr;
    std::uint64_t pool_id = 0;  ///< of the pool that joins this thread; it stays set while thread-locals are destroyed
    dependency_walk* helping = nullptr;     ///< the wait that this thread is running a task for
    const error_sink* reporting = nullptr;  ///< whose handler this thread is in

    int listener_depth = 0;
    future_listener* first_deferred = nullptr;
    future_listener* last_deferred = nullptr;

    sys::spin_history future_spins;
};

thread_context& this_thread() noexcept;

/// For a thread that is known to be a worker.
inline thread_host& this_worker() noexcept {
    // NOLINTNEXTLINE(clang-analyzer-core.*): it cannot tell that a thread with a deque is one
    return *this_thread().host;
}

}  // namespace weir::detail
