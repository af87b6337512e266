// What the compiler needs to make a coroutine of a function that returns a future.
#pragma once

#include <weir/detail/core/context.hpp>
#include <weir/detail/core/future_state.hpp>
#include <weir/detail/future/readiness.hpp>
#include <weir/executor.hpp>
#include <weir/future.hpp>

#include <coroutine>
#include <cstddef>
#include <exception>
#include <type_traits>
#include <utility>

namespace weir::detail {

class task_deque;
class thread_host;

/// What resume_on() returns.
class [[nodiscard]] destination {
public:
    explicit destination(executor&& to) noexcept : to_(std::move(to)) {}

private:
    friend class destination_awaiter;

    executor to_;
};

/// The part of a coroutine that does not depend on its value. The future's state is apart from the frame, so that the
/// frame can be destroyed before the future is ready.
class coroutine_core : private future_listener {
public:
    // NOLINTNEXTLINE(misc-new-delete-overloads): its partner is the sized form
    static void* operator new(std::size_t size) { return sys::allocate_block(size); }
    static void operator delete(void* frame, std::size_t size) noexcept { sys::free_block(frame, size); }

    // Each returns whether the coroutine is suspended, in which case it may already be gone.
    bool suspend_until(future_state& source);
    /// `to` may be changed, and must live until the coroutine goes on.
    bool suspend_for(executor& to);
    /// Throws what kept the coroutine from its executor, if anything did.
    void throw_if_refused() {
        if (error_) [[unlikely]]
            throw_error();
    }
    void throw_if_stopped() const {
        if (state_->stop_requested()) throw_cancelled();
    }
    [[noreturn]] void throw_cancelled() const;

    /// Exchanges the coroutine's task-local values and those of the thread that runs it.
    void swap_context() noexcept { other_context_ = exchange_context(std::move(other_context_)); }

    /// Just before it is suspended: swap_context(), after which any thread may know of it.
    void leave_thread() noexcept;

    /// Destroys the frame, and then makes the future ready.
    void finish() noexcept;

    void unhandled_exception() noexcept { error_ = std::current_exception(); }

protected:
    /// The state has a second reference, for the future.
    coroutine_core(future_state& adopted, std::coroutine_handle<> frame)
        : state_(counted<future_state>::adopt(&adopted)), frame_(frame) {
        adopted.start_unshared();
        if (has_context()) [[unlikely]]
            take_threads_context();
    }
    ~coroutine_core() = default;

    [[nodiscard]] future_state& state() const noexcept { return *state_; }

private:
    class resumption;

    void on_ready() noexcept override;
    [[nodiscard]] bool runs_inline() const noexcept override { return !home_; }
    [[noreturn]] void throw_error();
    void take_threads_context();
    void run_stretch_of(future_state& source);
    void run_task_of(future_state& source, task_deque& deque);
    void lend_stretch_to(coroutine_core& awaited, thread_host& host);
    void share() noexcept;
    void leave_stretch() noexcept;
    bool listen_to(future_state& source);
    bool move_to(executor& to);
    bool send_home(task& work, bool was_admitted, executor& home_before);
    void finish_shared() noexcept;
    /// Returns whether `to` has admitted this coroutine before, and remembers that it now has.
    bool note_admission(const executor& to) noexcept;
    /// For a suspended coroutine. The caller must finish the state.
    counted<future_state> destroy_frame() noexcept;

    counted<future_state> state_;
    std::coroutine_handle<> frame_;
    executor home_;             // where it resumes; empty: on the thread that ends the wait
    context other_context_;     // the thread's while the coroutine runs, and the coroutine's own while it is suspended
    std::exception_ptr error_;  // on its way into the coroutine, or out of it
    future_state* stretch_ = nullptr;  // the task that it is running in, if it was resumed by one
    const void* admitted_by_[3] = {};  // NOLINT(*-avoid-c-arrays): its latest homes, newest first
    bool home_was_open_ = true;        // when the present wait began
    bool shared_ = false;              // another thread may know of its state
    bool had_context_ = false;         // as it began, and so it may be in a task_scope
    bool stretch_is_lent_ = false;     // by the coroutine that awaits it
};

/// Shared: whether others read the state too.
template <class T, bool Shared>
struct future_awaiter {
    [[nodiscard]] bool await_ready() const noexcept { return source->ready(); }
    [[nodiscard]] bool await_suspend(std::coroutine_handle<> /*frame*/) {
        if (!kept) kept = counted<value_state<T>>::share(source);
        if constexpr (Shared) {
            return core.suspend_until(future_access::state(readiness_of(*source)));
        } else {
            return core.suspend_until(*source);
        }
    }
    decltype(auto) await_resume() {
        core.throw_if_refused();
        if constexpr (Shared) {
            if (!source->ready()) core.throw_cancelled();
            return source->peek();
        } else {
            return source->take();
        }
    }

    coroutine_core& core;
    value_state<T>* source;
    counted<value_state<T>> kept = {};  // a future that is ready and has a name needs no second reference
};

class destination_awaiter : public std::suspend_always {
public:
    template <class Destination>
    destination_awaiter(coroutine_core& core, Destination&& where) noexcept
        : core_(core), to_(std::forward<Destination>(where).to_) {}

    [[nodiscard]] bool await_suspend(std::coroutine_handle<> /*frame*/) { return core_.suspend_for(to_); }
    void await_resume() const {
        core_.throw_if_refused();
        core_.throw_if_stopped();
    }

private:
    coroutine_core& core_;
    executor to_;
};

/// Keeps the task-local values right around an awaiter that is not weir's.
template <class Awaiter>
class foreign_awaiter {
public:
    template <class Make>
    foreign_awaiter(coroutine_core& core, const Make& make) : core_(core), inner_(make()) {}

    bool await_ready() { return inner_.await_ready(); }

    template <class Promise>
    auto await_suspend(std::coroutine_handle<Promise> frame) {
        core_.leave_thread();
        swapped_ = true;
        try {
            return inner_.await_suspend(frame);
        } catch (...) {
            core_.swap_context();
            throw;
        }
    }

    decltype(auto) await_resume() {
        if (swapped_) core_.swap_context();
        return inner_.await_resume();
    }

private:
    coroutine_core& core_;
    Awaiter inner_;
    bool swapped_ = false;
};

template <class Awaitable>
decltype(auto) awaiter_of(Awaitable&& awaitable) {
    if constexpr (requires { std::declval<Awaitable>().operator co_await(); }) {
        return std::forward<Awaitable>(awaitable).operator co_await();
    } else if constexpr (requires { operator co_await(std::declval<Awaitable>()); }) {
        return operator co_await(std::forward<Awaitable>(awaitable));
    } else {
        return static_cast<std::remove_reference_t<Awaitable>&>(awaitable);
    }
}

template <class Awaitable>
concept foreign = !std::is_base_of_v<future_base, std::remove_cvref_t<Awaitable>> &&
                  !std::is_same_v<destination, std::remove_cvref_t<Awaitable>>;

struct final_awaiter : std::suspend_always {
    template <class Promise>
    void await_suspend(std::coroutine_handle<Promise> frame) const noexcept {
        frame.promise().finish();
    }
};

/// The functions that the compiler calls, apart from those that take the value.
class coroutine_protocol : public coroutine_core {
public:
    static std::suspend_never initial_suspend() noexcept { return {}; }
    static final_awaiter final_suspend() noexcept { return {}; }

    template <class T>
    future_awaiter<T, false> await_transform(future<T>& source) {
        return {*this, &future_access::unread(source)};
    }
    template <class T>
    future_awaiter<T, false> await_transform(future<T>&& source) {
        counted<value_state<T>> taken = future_access::take(std::move(source));
        return {*this, taken.get(), std::move(taken)};
    }
    template <class T>
    future_awaiter<T, true> await_transform(const shared_future<T>& source) {
        auto* const state = static_cast<value_state<T>*>(&future_access::state(source));
        return {*this, state, counted<value_state<T>>::share(state)};
    }
    destination_awaiter await_transform(const destination& where) noexcept { return {*this, where}; }
    destination_awaiter await_transform(destination&& where) noexcept { return {*this, std::move(where)}; }

    template <foreign Awaitable>
    auto await_transform(Awaitable&& awaitable) {
        const auto make = [&]() -> decltype(auto) { return awaiter_of(std::forward<Awaitable>(awaitable)); };
        return foreign_awaiter<decltype(make())>(*this, make);
    }

protected:
    using coroutine_core::coroutine_core;
    ~coroutine_protocol() = default;
};

template <class T>
class coroutine_promise final : public coroutine_protocol {
public:
    coroutine_promise()
        : coroutine_protocol(*new value_state<T>(2), std::coroutine_handle<coroutine_promise>::from_promise(*this)) {}

    future<T> get_return_object() noexcept { return future_access::adopt(static_cast<value_state<T>&>(state())); }

    void return_value(T value) {
        static_cast<value_state<T>&>(state()).store_result_of([&]() -> T { return std::forward<T>(value); });
    }
};

template <>
class coroutine_promise<void> final : public coroutine_protocol {
public:
    coroutine_promise()
        : coroutine_protocol(*new value_state<void>(2), std::coroutine_handle<coroutine_promise>::from_promise(*this)) {
    }

    future<void> get_return_object() noexcept { return future_access::adopt(static_cast<value_state<void>&>(state())); }

    static void return_void() noexcept {}
};

}  // namespace weir::detail
