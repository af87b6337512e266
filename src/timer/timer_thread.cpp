#include "timer/timer_thread.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "pool/settings.hpp"
#include "task/error_sink.hpp"

namespace weir::detail {
namespace {

const thread_attributes& checked_attributes(const thread_attributes& attributes) {
    checked_settings({.core_threads = 1, .thread_attributes = attributes});
    return attributes;
}

}  // namespace

class timer_thread::role final : public thread_role {
public:
    role(thread& handle, task body) noexcept : handle_(handle), body_(std::move(body)) {}

    void started(thread handle) noexcept override { handle_ = std::move(handle); }
    void run() override { body_(); }
    void never_ran() noexcept override {}  // only a user's factory can lose a body

private:
    thread& handle_;
    task body_;
};

timer_thread::timer_thread(const thread_attributes& attributes, const error_sink& errors)
    : starter_(checked_attributes(attributes), {}, errors), info_(starter_.next_thread()) {
    info_.name = errors.name() + "-timer";
}

void timer_thread::start(task body) {
    starter_.start(info_, std::make_shared<role>(handle_, std::move(body)));
    started_ = true;
}

timer_thread::nap timer_thread::plan_nap(sys::time_point first_deadline) noexcept {
    alarm_ = alarm_ > sys::now() ? std::min(alarm_, first_deadline) : first_deadline;
    return {alarm_, wakes_.load()};
}

void timer_thread::take(nap planned) noexcept {
    sys::wait(wakes_, planned.wakes, planned.until);
}

void timer_thread::wake() noexcept {
    wakes_.fetch_add(1);
    sys::wake_one(&wakes_);
}

void timer_thread::join() {
    const sys::lock held(join_mutex_);
    if (handle_.joinable()) handle_.join();
}

}  // namespace weir::detail
