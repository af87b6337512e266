#include <weir/detail/core/event_count.hpp>
#include <weir/detail/parallel/closure_runner.hpp>
#include <weir/detail/sys.hpp>
#include <weir/this_task.hpp>

#include <deque>
#include <memory>
#include <utility>

#include "core/caught.hpp"
#include "core/error_sink.hpp"
#include "core/executor_state.hpp"
#include "core/run_frame.hpp"
#include "core/scoped_value.hpp"
#include "parallel/helping.hpp"

namespace weir::detail {
namespace {

/// A task's callable that passes its closure on if it is destroyed uncalled: to `second_try`, or else to this thread.
class owed_call {
public:
    owed_call(std::shared_ptr<std::function<void()>> closure, executor second_try) noexcept
        : closure_(std::move(closure)), second_try_(std::move(second_try)) {}
    owed_call(owed_call&&) noexcept = default;
    owed_call& operator=(owed_call&&) = delete;
    ~owed_call() {
        if (!closure_ || !*closure_) return;
        const auto error =
            caught([this] { second_try_ ? run_without_fail(second_try_, std::move(*closure_)) : (*closure_)(); });
        if (error) report_to(run_frame::current_errors(), error_kind::task_failed, "a task threw", "", error);
    }

    void operator()() { (*std::exchange(closure_, nullptr))(); }

private:
    std::shared_ptr<std::function<void()>> closure_;
    executor second_try_;
};

class closure_batch;

/// The batch whose closure a thread is in. A task that it runs meanwhile has another frame, and is no part of that.
struct batch_in_progress {
    closure_batch* batch = nullptr;
    const run_frame* frame = nullptr;
};

/// One closure and all that it makes. A *drainer* is a task that runs them until none is waiting. Whoever adds one is
/// a drainer or sends one, so none is left behind.
class closure_batch : public std::enable_shared_from_this<closure_batch> {
public:
    closure_batch(const closure_runner& owner, executor on, std::size_t most_drainers) noexcept
        : owner_(&owner), on_(std::move(on)), most_drainers_(most_drainers) {}

    static closure_batch* current(const closure_runner& owner) noexcept {
        const batch_in_progress& here = sys::per_thread<batch_in_progress>();
        const bool inside = here.batch != nullptr && here.batch->owner_ == &owner && here.frame == this_thread().frame;
        return inside ? here.batch : nullptr;
    }

    void add(std::function<void()> closure) {
        const bool needs_drainer = push(std::move(closure));
        changed_.notify();
        if (needs_drainer) run_without_fail(on_, [self = shared_from_this()] { self->drain(); });
    }

    /// Runs `first` and then helps with what it makes, until all has ended.
    void complete(std::function<void()> first) {
        push(std::move(first));  // the caller is the drainer that this counts
        run_waiting(false);
        while (await_more()) run_waiting(false);
    }

private:
    bool push(std::function<void()> closure) {
        const sys::lock held(mutex_);
        waiting_.push_back(std::move(closure));
        if (drainers_ == most_drainers_) return false;
        ++drainers_;
        return true;
    }

    void drain() noexcept {
        if (sys::per_thread<batch_in_progress>().batch != this) return run_waiting(true);
        // It was refused, and the loop further down this stack will do its work.
        const sys::lock held(mutex_);
        --drainers_;
    }

    void run_waiting(bool then_leaves) noexcept {
        const scoped_value inside(sys::per_thread<batch_in_progress>(), batch_in_progress{this, this_thread().frame});
        for (bool after_one = false; const std::function<void()> closure = next(after_one, then_leaves);) {
            closure();
            after_one = true;
        }
        changed_.notify();
    }

    std::function<void()> next(bool after_one, bool then_leaves) noexcept {
        std::function<void()> closure;
        const sys::lock held(mutex_);
        if (after_one) --running_;
        if (!waiting_.empty()) {
            closure.swap(waiting_.front());
            waiting_.pop_front();
            ++running_;
        } else if (then_leaves) {
            --drainers_;
        }
        return closure;
    }

    /// False once nothing waits or runs.
    bool await_more() {
        bool more = false;
        changed_.wait_until([&] {
            const sys::lock held(mutex_);
            more = !waiting_.empty();
            return more || running_ == 0;
        });
        return more;
    }

    const closure_runner* const owner_;  // only compared
    const executor on_;
    const std::size_t most_drainers_;
    event_count changed_;

    sys::mutex mutex_;  // guards the rest
    std::deque<std::function<void()>> waiting_;
    std::size_t drainers_ = 0;
    std::size_t running_ = 0;
};

}  // namespace

bool try_run_without_fail(const executor& on, std::function<void()> closure) {
    const auto shared = std::make_shared<std::function<void()>>(std::move(closure));
    task work(owed_call(shared, on));
    bool accepted = false;
    const auto error = caught([&] { accepted = offer(on, work, arrival::submitted); });
    if (!accepted && work) *shared = nullptr;
    if (error) std::rethrow_exception(error);
    return accepted;
}

void run_without_fail(const executor& on, std::function<void()> closure) {
    task work(owed_call(std::make_shared<std::function<void()>>(std::move(closure)), {}));
    if (accepting(on)) offer(on, work, arrival::resumed);
}  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): the task frees its callable through a table

closure_runner::closure_runner(executor on) : on_(std::move(on)), threads_(width_of(backend_of(on_))) {}

void closure_runner::run(std::function<void()> closure) const {
    if (closure_batch* const batch = closure_batch::current(*this)) return batch->add(std::move(closure));
    const auto batch = std::make_shared<closure_batch>(*this, on_, threads_);
    const executor_state* const state = executor_state::of(on_);
    const bool holds_a_thread = works_for(on_) || (state != nullptr && run_frame::inside(state));
    holds_a_thread ? batch->complete(std::move(closure)) : batch->add(std::move(closure));
}

std::optional<std::size_t> closure_runner::thread_index() const {
    const std::optional<std::size_t> index = works_for(on_) ? this_task::worker_index() : std::nullopt;
    return index && *index < threads_ ? index : std::nullopt;
}

}  // namespace weir::detail
