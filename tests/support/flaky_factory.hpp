// A thread factory that fails when the test says so.
#pragma once

#include <weir/thread.hpp>

#include <atomic>
#include <cstddef>
#include <limits>
#include <memory>
#include <system_error>
#include <utility>

namespace weir::test {

/// Throws what the system throws when it is out of threads. The factory may outlive this object.
///
///     flaky_factory threads;
///     thread_pool pool({.thread_factory = threads.factory()});
///     threads.refuse();
class flaky_factory {
public:
    [[nodiscard]] thread_factory factory() const {
        return [shared = state_](const thread_info& info, task body) {
            const std::size_t call = ++shared->calls;
            if (call == shared->failing_call || call >= shared->failing_from) {
                ++shared->failures;
                throw std::system_error(std::make_error_code(std::errc::resource_unavailable_try_again));
            }
            return default_thread_factory(info, std::move(body));
        };
    }

    /// Fails every later call, except the next `allowed` ones.
    void refuse(std::size_t allowed = 0) const { state_->failing_from = calls() + allowed + 1; }
    /// Fails the nth call from now, counting from 1, and no other.
    void refuse_only(std::size_t nth) const { state_->failing_call = calls() + nth; }
    /// Fails no more.
    void allow() const { state_->failing_call = state_->failing_from = never; }

    [[nodiscard]] std::size_t calls() const { return state_->calls; }
    [[nodiscard]] std::size_t failures() const { return state_->failures; }

private:
    static constexpr std::size_t never = std::numeric_limits<std::size_t>::max();

    struct state {
        std::atomic<std::size_t> calls = 0;
        std::atomic<std::size_t> failures = 0;
        std::atomic<std::size_t> failing_call = never;
        std::atomic<std::size_t> failing_from = never;
    };

    std::shared_ptr<state> state_ = std::make_shared<state>();
};

}  // namespace weir::test
