#include <weir/task_group.hpp>

#include <exception>
#include <optional>
#include <utility>

#include "core/caught.hpp"
#include "core/error_sink.hpp"
#include "core/executor_state.hpp"
#include "parallel/group_members.hpp"

namespace weir {
namespace detail {

group_members::group_members(executor&& on, group_options&& options)
    : future_set(std::move(on), true), options_(std::move(options)) {
    if (!options_.stop.stop_possible()) return;
    note_trouble();
    on_stop_.emplace(options_.stop, cancel_on_stop{this});
}

[[gnu::always_inline]] inline bool group_members::try_keep() noexcept {
    const thread_context& thread = this_thread();
    if (thread.deque == nullptr || &mutex_ != &thread.deque->mutex() || thread.spares->groups.full() || !is_at_rest() ||
        !has_one_holder()) [[unlikely]]
        return false;
    thread.spares->groups.push(std::unique_ptr<reusable_group>(this));
    return true;
}

void group_members::close() noexcept {
    if (run_own_members()) return;
    wait(on_deadlock::block);
    on_stop_.reset();
    static_cast<void>(reset());
}

void group_members::join() {
    if (!run_own_members()) wait_and_throw();
}

[[gnu::noinline]] void group_members::wait_and_throw() {
    wait(on_deadlock::throw_error);
    throw_outcome();
}

bool group_members::join_until(sys::time_point deadline) {
    if (!wait_until(deadline)) return false;
    throw_outcome();
    return true;
}

void group_members::throw_outcome() {
    const auto [failure, lost] = reset();
    if (failure && lost && !options_.stop.stop_requested()) {
        report_to(errors_of(target()), error_kind::task_dropped, "a group's task was dropped, and another one threw",
                  "", caught([&cause = *lost] { throw cancelled_error(cause); }));
    }
    if (failure) {
        failure->mark_read();
        failure->throw_outcome(true);
    }
    if (lost) throw cancelled_error(*lost);
}

bool group_members::is_cancelled() const noexcept {
    const sys::lock held(mutex_);
    return cancelled_;
}

future_set::verdict group_members::judge(future_state& ready) noexcept {
    const task_status status = ready.status();
    if (status == task_status::succeeded) return {};
    note_trouble();
    if (status == task_status::cancelled && !cancelled_ && !lost_) lost_ = ready.cause();
    return {.keep = status == task_status::failed && finished() == 0, .cancel_the_rest = !options_.keep_going};
}

group_members::ending group_members::reset() noexcept {
    const sys::lock held(mutex_);
    cancelled_ = options_.stop.stop_requested();
    if (cancelled_ && !lost_) lost_ = cancel_reason::requested;
    return {take_finished(), std::exchange(lost_, std::nullopt)};
}

}  // namespace detail

detail::group_members* task_group::members_for(const executor& on, const group_options& options) {
    return detail::group_members::make(on, detail::backend_of(on), options);
}

task_group::~task_group() {
    if (!members_->try_keep()) end();
}

[[gnu::noinline]] void task_group::end() noexcept {
    if (!members_->is_at_rest()) {
        if (std::uncaught_exceptions() > exceptions_at_start_) cancel();
        members_->close();
    }
    if (!members_->try_keep()) members_->release();
}

void task_group::spawn_task(task work, const task_options& options) {
    members_->submit(std::move(work), options);
}

void task_group::spawn_call(detail::group_task& state, const task_options& options) {
    members_->submit(state, options);
}

void task_group::spawn_plain(detail::group_task& state, task_label label) {
    members_->submit_plain(state, label);
}

void task_group::add_state(detail::future_state& state) {
    members_->add(state);
}

void task_group::wait() {
    members_->join();
}

bool task_group::wait_for(duration timeout) {
    return members_->join_until(detail::deadline_after(timeout));
}

void task_group::cancel() noexcept {
    members_->cancel();
}

bool task_group::cancelled() const noexcept {
    return members_->is_cancelled();
}

}  // namespace weir
