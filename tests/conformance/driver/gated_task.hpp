// A scenario's task: it blocks on its worker until the script lets it go.
#pragma once

#include <weir/thread_pool.hpp>

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string_view>
#include <thread>

namespace conformance {

class gated_task {
public:
    enum class phase { waiting, gated, leaving, left, ran_on_caller };

    gated_task(int id, int priority, bool deaf) : id_(id), priority_(priority), deaf_(deaf) {}

    /// Gives the task to the pool, with a future or without. Throws weir::rejected_error.
    void offer_to(weir::thread_pool& pool, bool with_future);

    /// Lets the task through its gate, now or when it gets there.
    void release(bool throwing);

    /// These throw stuck if the task has no future.
    bool cancel(weir::cancel_mode mode);
    [[nodiscard]] weir::task_handle handle() const;

    [[nodiscard]] int id() const { return id_; }
    [[nodiscard]] int priority() const { return priority_; }
    [[nodiscard]] phase current_phase() const;
    [[nodiscard]] bool cancelled_while_waiting() const { return cancelled_while_waiting_; }

    /// False once the pool has destroyed the callable.
    [[nodiscard]] bool captures_alive() const { return !captures_.expired(); }

    /// As the trace spells it; empty without a future.
    [[nodiscard]] std::string_view future_state() const;

private:
    void run(const std::stop_token& stop);
    [[nodiscard]] bool may_leave() const { return released_ || (!deaf_ && stop_.stop_requested()); }

    const int id_;
    const int priority_;
    const bool deaf_;
    const std::thread::id driver_ = std::this_thread::get_id();
    std::weak_ptr<int> captures_;
    std::optional<weir::future<void>> future_;
    bool cancelled_while_waiting_ = false;

    mutable std::mutex mutex_;  // guards the rest
    std::condition_variable gate_;
    phase phase_ = phase::waiting;
    bool released_ = false;
    bool must_throw_ = false;
    std::stop_token stop_;
};

using task_table = std::map<int, gated_task>;

}  // namespace conformance
