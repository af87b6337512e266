#include "timer/timer_thread.hpp"

#include <algorithm>
#include <chrono>
#include <memory>
#include <utility>

#include <weir/detail/pool/settings.hpp>
#include "core/error_sink.hpp"

namespace weir::detail {
namespace {

/// A timed wait on Linux ends 50 microseconds late by design, and waking from idle took up to as long again. The
/// lead starts here. From zero the first dozen timers are late, which adds 18% to `timer-lateness`'s 99th percentile.
constexpr duration longest_lead = std::chrono::microseconds(150);
constexpr duration lead_step = std::chrono::microseconds(1);

thread_attributes checked_attributes(const thread_attributes& attributes) {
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
    : lead_(longest_lead), starter_(checked_attributes(attributes), {}, errors), info_(starter_.next_thread()) {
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
    const sys::time_point early = planned.until - lead_;
    if (planned.until != sys::never && early > sys::now()) {
        if (sys::wait(wakes_, planned.wakes, early)) return;
        // These steps settle where one wake-up in eight is late.
        const auto is_time = [&] { return sys::now() >= planned.until; };
        lead_ = std::clamp<duration>(sys::now() > planned.until ? lead_ + 7 * lead_step : lead_ - lead_step, {},
                                     longest_lead);
        if (is_time() || sys::spin_until(is_time, {longest_lead, {}}, spins_)) return;
    }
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

void timer_thread::detach() noexcept {
    const sys::lock held(join_mutex_);
    handle_ = {};
}

}  // namespace weir::detail
