// Tells when, and on which thread, a task's captures are destroyed.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <thread>
#include <utility>

namespace weir::test {

/// A capture that calls `action` when its last copy is destroyed.
inline std::shared_ptr<void> on_destruction(std::function<void()> action) {
    return {nullptr, [action = std::move(action)](void* /*nothing*/) { action(); }};
}

/// Counts the tokens that it has handed out and that still exist.
///
///     capture_probe probe;
///     pool.submit([token = probe.token()] {}).get();
///     EXPECT_EQ(probe.alive(), 0);
class capture_probe {
public:
    /// A copyable capture of 16 bytes. It counts once, until its last copy is gone, and may outlive the probe.
    [[nodiscard]] std::shared_ptr<void> token() const {
        ++state_->alive;
        return on_destruction([shared = state_] {
            shared->destroyed_on = std::this_thread::get_id();
            --shared->alive;
        });
    }

    [[nodiscard]] int alive() const { return state_->alive; }

    /// The thread that last destroyed a token.
    [[nodiscard]] std::thread::id destroyed_on() const { return state_->destroyed_on; }

private:
    struct state {
        std::atomic<int> alive = 0;
        std::atomic<std::thread::id> destroyed_on = std::thread::id();
    };

    std::shared_ptr<state> state_ = std::make_shared<state>();
};

}  // namespace weir::test
