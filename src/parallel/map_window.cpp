#include <weir/ordered_map.hpp>

#include <stdexcept>
#include <utility>

#include "core/caught.hpp"
#include "core/helping_wait.hpp"
#include "parallel/helping.hpp"
#include "parallel/reader_wait.hpp"

namespace weir::detail {

map_window::map_window(executor on, const map_options& options, bool input_is_stored)
    : on_(std::move(on)),
      limit_(options.window.value_or(2 * width_of(backend_of(on_)))),
      stop_(options.stop),
      input_is_stored_(input_is_stored) {
    if (limit_ == 0) throw std::invalid_argument("weir: map_options::window is 0, and must be at least 1");
}

counted<future_state> map_window::next(task_maker make, void* context) {
    try {
        fill(make, context);
        if (stop_.stop_requested()) throw cancelled_error();
        if (!entries_.empty()) return await_oldest();
        if (input_error_) std::rethrow_exception(input_error_);
        return {};
    } catch (...) {
        close();
        throw;
    }
}

bool map_window::wants_item() const noexcept {
    if (input_ended_ || entries_.size() >= limit_ || stop_.stop_requested()) return false;
    return input_is_stored_ || entries_.empty() || !entries_.front().state->ready();
}

void map_window::fill(task_maker make, void* context) {
    while (wants_item()) {
        input_ended_ = true;
        input_error_ = caught([&] {
            task work = make(context);
            if (!work) return;
            start(std::move(work));
            input_ended_ = false;
        });
    }
}

void map_window::start(task work) {
    decltype(entries_) one(1);
    one.front().state = counted<future_state>::share(task_access::state(work));
    one.front().spare = spare_of(work, on_);
    start_part(on_, std::move(work), !std::exchange(admitted_, true));
    entries_.splice(entries_.end(), one);
}

counted<future_state> map_window::await_oldest() {
    entry& oldest = entries_.front();
    {
        const auto cancel = [&oldest]() noexcept { oldest.state->cancel(cancel_mode::request_stop); };
        const sys::stop_callback<decltype(cancel)> on_stop(stop_, cancel);
        run_spare(oldest.spare, on_);
        if (entries_.size() > 1 && this_thread().frame == nullptr)
            wait_for_either(*oldest.state, *entries_.back().state);
        wait_for_part(*oldest.state, on_deadlock::throw_error);
    }
    counted<future_state> state = std::move(oldest.state);
    entries_.pop_front();
    if (state->status() == task_status::succeeded) return state;
    state->mark_read();
    state->throw_outcome(true);
}

void map_window::close() noexcept {
    input_ended_ = true;
    input_error_ = nullptr;
    // Newest first: stopping a running task frees a worker, which would start the next one queued.
    for (auto each = entries_.end(); each != entries_.begin();) (--each)->state->cancel(cancel_mode::request_stop);
    for (; !entries_.empty(); entries_.pop_front()) {
        wait_for_part(*entries_.front().state, on_deadlock::block);
        entries_.front().state->drop_value();
    }
}

void throw_map_was_moved() {
    throw std::logic_error("weir: this ordered_map was moved from");
}

}  // namespace weir::detail
