#include "gated_task.hpp"

#include "command.hpp"

namespace conformance {

void gated_task::offer_to(weir::thread_pool& pool, bool with_future) {
    auto captures = std::make_shared<int>();
    captures_ = captures;
    auto body = [this, captures = std::move(captures)](const std::stop_token& stop) { run(stop); };
    if (with_future) {
        future_.emplace(pool.submit(std::move(body), {.priority = priority_}));
    } else {
        pool.execute(std::move(body), {.priority = priority_});
    }
}

void gated_task::release(bool throwing) {
    const std::lock_guard lock(mutex_);
    released_ = true;
    must_throw_ = throwing;
    gate_.notify_all();
}

bool gated_task::cancel(weir::cancel_mode mode) {
    if (!future_) throw stuck("the task has no future");
    const bool waiting = current_phase() == phase::waiting;
    const bool cancelled = future_->cancel(mode);
    if (cancelled && waiting) cancelled_while_waiting_ = true;
    return cancelled;
}

weir::task_handle gated_task::handle() const {
    if (!future_) throw stuck("the task has no future");
    return future_->handle();
}

gated_task::phase gated_task::current_phase() const {
    const std::lock_guard lock(mutex_);
    return phase_ == phase::gated && may_leave() ? phase::leaving : phase_;
}

std::string_view gated_task::future_state() const {
    if (!future_) return "";
    switch (future_->status()) {
        case weir::task_status::succeeded: return "done";
        case weir::task_status::failed: return "failed";
        case weir::task_status::cancelled: return "cancelled";
        default: return "pending";
    }
}

void gated_task::run(const std::stop_token& stop) {
    const std::stop_callback wake(stop, [this] {
        const std::lock_guard lock(mutex_);
        gate_.notify_all();
    });
    std::unique_lock lock(mutex_);
    if (std::this_thread::get_id() == driver_) {
        phase_ = phase::ran_on_caller;
        return;
    }
    stop_ = stop;
    phase_ = phase::gated;
    gate_.wait(lock, [this] { return may_leave(); });
    phase_ = phase::left;
    stop_ = {};
    if (must_throw_) throw std::runtime_error("planned failure");
}

}  // namespace conformance
