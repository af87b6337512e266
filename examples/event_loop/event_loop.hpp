// Stands for the event loop that your program already has: a GUI toolkit's, a game's or libuv's. It knows nothing of
// weir, and like most it takes a copyable std::function.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <utility>

namespace app {

class event_loop {
public:
    /// From any thread. Returns false after quit().
    bool post(std::function<void()> event) {
        const std::lock_guard lock(mutex_);
        if (quitting_) return false;
        events_.push_back(std::move(event));
        changed_.notify_one();
        return true;
    }

    /// Makes run() return once it has handled the events that are already posted.
    void quit() {
        const std::lock_guard lock(mutex_);
        quitting_ = true;
        changed_.notify_one();
    }

    [[nodiscard]] bool quitting() const {
        const std::lock_guard lock(mutex_);
        return quitting_;
    }

    void run() {
        while (const std::function<void()> event = next()) event();
    }

private:
    std::function<void()> next() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return quitting_ || !events_.empty(); });
        if (events_.empty()) return {};
        std::function<void()> oldest = std::move(events_.front());
        events_.pop_front();
        return oldest;
    }

    mutable std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::function<void()>> events_;
    bool quitting_ = false;
};

}  // namespace app
