#include <weir/detail/core/future_state.hpp>
#include <weir/task.hpp>

#include <array>
#include <stdexcept>
#include <utility>

#include "core/caught.hpp"
#include "core/error_sink.hpp"
#include "core/task_extras.hpp"
#include "core/task_run.hpp"
#include "core/task_scope.hpp"
#include "core/thread_context.hpp"

namespace weir {

void task::operator()() {
    if (!*this) throw std::logic_error("weir: this task is empty: it has already run, or was moved from");
    // The callable may move or destroy the object that it was called through.
    task work = std::move(*this);
    detail::thread_context& thread = detail::this_thread();
    const bool was_finishing = thread.host != nullptr && thread.host->stop_finishing();
    detail::task_run run(work, nullptr, thread);
    if (run.start()) run.invoke();
    if (was_finishing) thread.host->start_finishing();
    if (run.error() && !run.has_future()) std::rethrow_exception(run.error());
}

void task::replace_with(task& other) noexcept {
    if (this == &other) return;
    const task old = std::move(*this);  // dies last, since it may own `other`
    take(other);
}

void task::clear() noexcept {
    const detail::task_operations* operations = std::exchange(operations_, nullptr);
    if (operations != nullptr && operations->destroy != nullptr) operations->destroy(storage_);
    detail::release_extras(std::exchange(extras_, nullptr));
}

namespace detail {
namespace {

void abandon_state(task_storage& storage) noexcept {
    counted<future_state>::adopt(storage.as<future_state*>())->drop_unrun(cancel_reason::abandoned);
}

constexpr task_operations state_operations = {nullptr, nullptr, abandon_state};

/// So that a task with a usual priority allocates nothing.
struct shared_priorities {
    static constexpr std::int64_t lowest = -64;
    static constexpr std::size_t count = 192;

    constexpr shared_priorities() : each{} {
        for (std::size_t index = 0; index < count; ++index) {
            each[index].priority = lowest + static_cast<std::int64_t>(index);
            each[index].shared = true;
        }
    }
    ~shared_priorities() {}  // NOLINT(modernize-use-equals-default): tasks may use them while static objects die

    union {
        std::array<task_extras, count> each;
    };
};

constinit shared_priorities usual_priorities;

/// Null for any other priority.
task_extras* shared_priority(std::int64_t priority) noexcept {
    constexpr std::int64_t lowest = shared_priorities::lowest;
    const bool is_usual = priority >= lowest && priority < lowest + std::int64_t{shared_priorities::count};
    return is_usual ? &usual_priorities.each[static_cast<std::size_t>(priority - lowest)] : nullptr;
}

[[gnu::noinline]] task_extras* extras_without_scope() {
    context values = context_node::without_scope(current_context());
    return values ? new task_extras{{}, std::move(values)} : nullptr;
}

[[gnu::noinline]] void inherit(task& work, future_state& state) {
    task_access::set_context(work, current_context());
    join_scope(state);
}

/// Gives a task that has no future what a timeout needs: something to cancel.
class stand_in_state final : public future_state {
public:
    stand_in_state() noexcept : future_state(1) { mark_read(); }

    const task_operations* operations = nullptr;
    task_storage storage = {};
    const char* label = "";

private:
    void on_timed_out_at(const executor_state& home) noexcept override {
        if (home.errors() != nullptr) errors_ = home.errors()->shared_from_this();
    }

    [[nodiscard]] bool is_stand_in() const noexcept override { return true; }
    [[nodiscard]] bool is_plain_call() const noexcept override { return true; }

    bool invoke() override {
        std::exchange(operations, nullptr)->run(storage);
        return true;
    }

    void drop_callable() noexcept override {
        if (operations == nullptr) return;
        if (const auto destroy = std::exchange(operations, nullptr)->destroy) destroy(storage);
        if (reason() != cancel_reason::timed_out) return;
        report_to(errors_ ? errors_.get() : run_frame::current_errors(), error_kind::task_dropped, "a task was dropped",
                  label, caught([this] { throw cancelled_error(cause()); }));
    }

    std::shared_ptr<const error_sink> errors_;
};

}  // namespace

task_extras* capture_context() {
    return this_thread().locals != nullptr ? extras_without_scope() : nullptr;
}

void task_access::point_at(task& work, future_state& state, task_label label) noexcept {
    ::new (static_cast<void*>(work.storage_.bytes)) future_state*(&state);
    work.operations_ = &state_operations;
    work.label_ = label;
}

bool task_access::try_capture_context(task& work) noexcept {
    return task_scope::current() == nullptr && !caught([&] { set_context(work, current_context()); });
}

task task_access::for_state(future_state& state) {
    task result;
    point_at(result, state, {});
    if (this_thread().locals != nullptr) [[unlikely]]
        inherit(result, state);
    return result;
}

task task_access::for_state(future_state& state, const context& values) {
    task result;
    point_at(result, state, {});
    if (values) extras(result).locals = values;
    return result;
}

context_node* task_access::context_of(const task& work) noexcept {
    return work.extras_ != nullptr ? work.extras_->locals.get() : nullptr;
}

void task_access::set_context(task& work, context values) {
    if (values) extras(work).locals = std::move(values);
}

void task_access::start_timeout(task& work, duration limit) {
    context& values = extras(work).locals;
    if (state(work) == nullptr) {
        const auto stand_in = counted<stand_in_state>::adopt(new stand_in_state);
        const auto relocate = work.operations_->relocate;
        relocate != nullptr ? relocate(work.storage_, stand_in->storage) : void(stand_in->storage = work.storage_);
        stand_in->operations = work.operations_;
        stand_in->label = work.label_.c_str();
        rebind(work, *stand_in);
    }
    values = task_scope::open(values, *state(work), work.label_.c_str(), limit);
}

void task_access::rebind(task& work, future_state& state) noexcept {
    state.add_reference();
    point_at(work, state, work.label_);
}

task_options task_access::options(const task& work) noexcept {
    task_options options{.label = work.label_};
    if (work.extras_ == nullptr) return options;
    options.priority = work.extras_->priority;
    if (work.extras_->expiry != sys::never) options.expires_after = time_until(work.extras_->expiry);
    return options;
}

task_access::settings task_access::save(const task& work) noexcept {
    return {work.label_, priority(work), expiry(work), task_scope::of(work)};
}

void task_access::restore(task& work, const settings& saved) noexcept {
    work.label_ = saved.label;
    if (work.extras_ == nullptr) return;
    if (work.extras_->shared)
        return void(work.extras_ = saved.priority != 0 ? shared_priority(saved.priority) : nullptr);
    work.extras_->priority = saved.priority;
    work.extras_->expiry = saved.expiry;
    if (task_scope* scope = task_scope::of(work); scope != saved.scope) scope->lift_deadline();
}

void task_access::drop(task& work, cancel_reason reason) noexcept {
    if (future_state* future = state(work)) future->drop_unrun(reason);
    work.clear();
}

task_extras& task_access::extras(task& work) {
    if (work.extras_ == nullptr || work.extras_->shared) work.extras_ = new task_extras{{}, {}, priority(work)};
    return *work.extras_;
}

bool task_access::shed_priority(task& work) noexcept {
    if (!work.extras_->shared) return false;
    work.extras_ = nullptr;
    return true;
}

void task_access::apply_extras(task& work, const task_options& options) {
    const bool has_only_a_priority = !has_own_extras(work) && !options.expires_after && !options.timeout;
    task_extras* const usual = has_only_a_priority ? shared_priority(options.priority) : nullptr;
    usual != nullptr ? void(work.extras_ = usual) : apply_own_extras(work, options);
}

[[gnu::noinline]] void task_access::apply_own_extras(task& work, const task_options& options) {
    if (options.priority != 0) extras(work).priority = options.priority;
    if (options.expires_after) extras(work).expiry = deadline_after(*options.expires_after);
    if (options.timeout) start_timeout(work, *options.timeout);
}

bool task_access::extras_are_shared(const task& work) noexcept {
    return work.extras_->shared;
}

std::int64_t task_access::extra_priority(const task& work) noexcept {
    return work.extras_->priority;
}

sys::time_point task_access::expiry(const task& work) noexcept {
    return work.extras_ != nullptr ? work.extras_->expiry : sys::never;
}

void task_access::mark_admitted(task& work) {
    extras(work).admitted = true;
}

bool task_access::is_admitted(const task& work) noexcept {
    return work.extras_ != nullptr && work.extras_->admitted;
}

void task_access::mark_plumbing(task& work) {
    extras(work).plumbing = true;
}

bool task_access::extra_plumbing(const task& work) noexcept {
    return work.extras_->plumbing;
}

}  // namespace detail
}  // namespace weir
