/// \file
/// The executor that a test drives by hand.
#pragma once

#include <weir/executor.hpp>

#include <cstddef>
#include <memory>

namespace weir {

/// Queues tasks, in order of arrival, until run_one() or run_all() runs them on the calling thread. An exception from
/// an `execute` task leaves that call, and the other tasks stay queued. Safe to use from any thread.
///
///     weir::manual_executor manual;
///     auto result = manual.submit([] { return 1; });
///     manual.run_all();
class manual_executor : public detail::submitter<manual_executor> {
public:
    manual_executor();
    manual_executor(const manual_executor&) = delete;
    manual_executor& operator=(const manual_executor&) = delete;
    /// Cancels what is still queued. Handles reject from then on.
    ~manual_executor();

    /// Runs the oldest task. Returns false if there was none.
    bool run_one();
    /// Runs tasks, including any that they add, until none is left. Returns how many it took from the queue.
    std::size_t run_all();
    /// How many tasks are queued, including cancelled ones.
    [[nodiscard]] std::size_t pending() const;

    /// A handle that is safe to outlive this object.
    [[nodiscard]] executor get_executor() const;
    /// The same handle.
    operator executor() const { return get_executor(); }

private:
    friend submitter;
    class backlog;

    [[nodiscard]] executor_backend& backend() const noexcept;

    std::shared_ptr<backlog> backlog_;
};

}  // namespace weir
