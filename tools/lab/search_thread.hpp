// A real thread for searches, so that clicks are answered meanwhile. This program's own pools are all simulated.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>
#include <utility>

#include "http/message.hpp"

namespace weir::lab {

class search_thread {
public:
    /// Sends what `search`, which must not throw, returns; or a refusal at once, if too many are waiting.
    void answer(std::function<http::response()> search, http::responder reply) {
        const std::lock_guard held(mutex_);
        if (waiting_.size() == most_waiting) {
            return reply.send({.status = 503, .body = "The explorer is busy with other searches. Try again soon."});
        }
        waiting_.emplace_back(std::move(search), std::move(reply));
        arrival_.notify_one();
    }

private:
    static constexpr std::size_t most_waiting = 3;

    void work(const std::stop_token& stop) {
        std::unique_lock held(mutex_);
        while (arrival_.wait(held, stop, [this] { return !waiting_.empty(); })) {
            auto [search, reply] = std::move(waiting_.front());
            waiting_.pop_front();
            held.unlock();
            reply.send(search());
            held.lock();
        }
    }

    std::mutex mutex_;
    std::condition_variable_any arrival_;
    std::deque<std::pair<std::function<http::response()>, http::responder>> waiting_;
    std::jthread thread_{[this](const std::stop_token& stop) { work(stop); }};
};

}  // namespace weir::lab
