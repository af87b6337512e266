/// \file
/// The pool for recursive, divide-and-conquer work.
#pragma once

#include <weir/duration.hpp>
#include <weir/executor.hpp>
#include <weir/parallel_invoke.hpp>
#include <weir/thread_pool.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace weir {

namespace detail {
class fork_team;
}

/// What a fork_join_pool is made from. Use designated initializers: it may gain members.
struct fork_join_options {
    std::string name = {};                                   ///< empty: "fork-join-N"
    std::optional<std::size_t> threads = {};                 ///< from 1 to 4096; unset: available_cpus()
    weir::thread_attributes thread_attributes = {};          ///< as in pool_options
    weir::thread_factory thread_factory = {};                ///< as in pool_options
    std::function<void(const error_report&)> on_error = {};  ///< as in pool_options
};

/// A fixed pool for tasks that make tasks. Each worker keeps what it submits, spawns, resumes or forks with
/// parallel_invoke(), and takes its newest first. An idle worker steals the oldest, which is usually the largest. Tasks
/// from outside wait in one unbounded queue, and no task is starved. No thread exists before the first task. While a
/// worker is in a blocking_scope or one of weir's waits, a spare runs the waiting tasks in its place; there are at most
/// 256 spares.
///
///     weir::fork_join_pool pool({.name = "solver"});
///     long answer = pool.submit([] { return fibonacci(40); }).get();
///
/// Each function keeps the contract of thread_pool's function of the same name. Forks are part of their task, so they
/// go on in parallel after shutdown().
class fork_join_pool : public detail::submitter<fork_join_pool> {
public:
    /// One worker for each available CPU.
    fork_join_pool();
    /// Throws std::invalid_argument, naming the field and its value, if the options make no sense.
    explicit fork_join_pool(fork_join_options options);
    /// Workers, futures and handles are unaffected.
    fork_join_pool(fork_join_pool&& other) noexcept;
    /// First ends this pool as the destructor does.
    fork_join_pool& operator=(fork_join_pool&& other) noexcept;
    /// Does close(). After detach(), or on one of this pool's workers, it does not wait.
    ~fork_join_pool();

    /// Refuses new tasks and lets the queued ones run.
    void shutdown();
    /// Refuses new tasks, requests a stop of the running ones, and hands back the queued ones.
    std::vector<task> shutdown_now();
    /// Waits for termination. If it returns true, every worker's thread has been joined.
    bool await_termination(duration timeout) { return pool_.await_termination(timeout); }
    /// Does shutdown() and waits for `grace`; if that is not enough, does shutdown_now() and waits for `after_stop`.
    shutdown_report shutdown_gracefully(duration grace, duration after_stop = std::chrono::seconds(1));
    /// Does shutdown(), and waits until every worker's thread has been joined.
    void close();
    /// Does shutdown(), and tells the destructor not to wait.
    void detach();

    /// Waits until no task is queued or running.
    void wait_idle() { pool_.wait_idle(); }
    /// The same, but returns false after `timeout`.
    bool wait_idle_for(duration timeout) { return pool_.wait_idle_for(timeout); }

    /// Where the pool is in its life.
    [[nodiscard]] run_state state() const { return pool_.state(); }
    /// The counters. Forks are part of their task, and are not counted.
    [[nodiscard]] pool_stats stats() const { return pool_.stats(); }
    /// How many workers it was made for. A pool_handle that resizes the pool does not change this.
    [[nodiscard]] std::size_t threads() const;
    /// How many tasks and forks a worker has stolen from the one that made them.
    [[nodiscard]] std::uint64_t steals() const;

    /// A handle that is safe to outlive the pool. It then rejects.
    [[nodiscard]] executor get_executor() const { return pool_.get_executor(); }
    /// The same handle.
    operator executor() const& { return get_executor(); }
    /// A temporary pool would be closed before the handle was used.
    operator executor() const&& = delete;

private:
    friend submitter;
    friend class task_group;

    [[nodiscard]] executor_backend& backend() const;
    [[nodiscard]] detail::fork_team& team() const;
    void muster() noexcept;

    std::shared_ptr<detail::fork_team> team_;
    thread_pool pool_;
};

}  // namespace weir
