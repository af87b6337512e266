// Holds tasks at a known point until the test lets them go.
#pragma once

#include "support/eventually.hpp"

#include <gtest/gtest.h>

#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>

namespace weir::test {

/// Its destructor opens it, so declare it after the pool: a test that ends early then does not hang.
///
///     gate hold;
///     pool.execute(hold.blocker());
///     ASSERT_TRUE(hold.await_arrivals(1));
///     hold.open();
class gate {
    struct state {
        std::mutex mutex;
        std::condition_variable changed;
        std::size_t arrivals = 0;
        bool open = false;
    };

public:
    /// A copyable callable that waits at the gate, and may outlive it. It ignores stop requests.
    class waiter {
    public:
        explicit waiter(std::shared_ptr<state> shared) noexcept : state_(std::move(shared)) {}

        void operator()() const {
            std::unique_lock lock(state_->mutex);
            ++state_->arrivals;
            state_->changed.notify_all();
            // Longer than any one wait of the test itself, so that the test's failure is the first one shown.
            if (!state_->changed.wait_for(lock, 2 * patience, [this] { return state_->open; })) {
                ADD_FAILURE() << "a gate was never opened";
            }
        }

    private:
        std::shared_ptr<state> state_;
    };

    gate() = default;
    gate(const gate&) = delete;
    gate& operator=(const gate&) = delete;
    ~gate() { open(); }

    /// To submit as a task, or to capture by value in one.
    [[nodiscard]] waiter blocker() const { return waiter(state_); }

    /// Arrives, and waits until the gate is open.
    void wait() const { blocker()(); }

    /// Lets everyone through, now and later.
    void open() const {
        const std::shared_ptr<state> shared = state_;  // a waiter may destroy the gate as soon as it is open
        const std::lock_guard lock(shared->mutex);
        shared->open = true;
        shared->changed.notify_all();
    }

    /// How many have reached the gate so far, including those that have passed.
    [[nodiscard]] std::size_t arrivals() const {
        const std::lock_guard lock(state_->mutex);
        return state_->arrivals;
    }

    /// Returns false if fewer than `count` have arrived within `patience`.
    [[nodiscard]] bool await_arrivals(std::size_t count) const {
        std::unique_lock lock(state_->mutex);
        return state_->changed.wait_for(lock, patience, [&] { return state_->arrivals >= count; });
    }

    /// Blocks `count` more of an executor's threads at this gate, and returns once they are all there.
    template <class Executor>
    void occupy(Executor& executor, std::size_t count = 1) const {
        for (std::size_t i = 0; i < count; ++i) {
            const std::size_t before = arrivals();
            executor.execute(blocker());
            ASSERT_TRUE(await_arrivals(before + 1)) << "a blocking task did not start";
        }
    }

private:
    std::shared_ptr<state> state_ = std::make_shared<state>();
};

}  // namespace weir::test
