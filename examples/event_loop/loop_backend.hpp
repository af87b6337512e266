// All that it takes to make a weir executor of an event loop.
#pragma once

#include "event_loop.hpp"

#include <weir/executor.hpp>

#include <memory>
#include <utility>

namespace app {

class loop_backend final : public weir::executor_backend {
public:
    /// It shares the loop, since a handle may be kept for longer than the loop runs.
    explicit loop_backend(std::shared_ptr<event_loop> loop) : loop_(std::move(loop)) {}

    void execute(weir::task work, const weir::task_options& options) override {
        if (!try_execute(work, options)) throw refusal();
    }

    bool try_execute(weir::task& work, const weir::task_options& /*options*/) override {
        // A task cannot be copied, so the event shares it.
        const auto shared = std::make_shared<weir::task>();
        std::function<void()> event = [shared] { (*shared)(); };
        *shared = std::move(work);
        if (loop_->post(std::move(event))) return true;
        work = std::move(*shared);  // a refused task goes back to the caller
        return false;
    }

    [[nodiscard]] weir::rejected_error refusal() const override {
        const auto reason = loop_->quitting() ? weir::reject_reason::shut_down : weir::reject_reason::saturated;
        return weir::rejected_error(reason, "event loop");
    }

private:
    std::shared_ptr<event_loop> loop_;
};

}  // namespace app
