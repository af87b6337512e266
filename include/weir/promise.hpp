/// \file
/// A future that is completed by hand.
#pragma once

#include <weir/future.hpp>

#include <exception>
#include <stop_token>
#include <type_traits>
#include <utility>

namespace weir {

namespace detail {

/// The part of a promise that does not depend on its value.
class promise_base {
public:
    /// Completes the future with an exception; a cancelled_error cancels it. Returns as set_value() does. Throws
    /// std::invalid_argument if `error` is null.
    bool set_exception(std::exception_ptr error) const;  // NOLINT(modernize-use-nodiscard)

    /// A token that is stopped when the future is cancelled, so that the producer can give up.
    [[nodiscard]] std::stop_token stop_token() const;

protected:
    explicit promise_base(future_state& adopted) noexcept : state_(counted<future_state>::adopt(&adopted)) {}
    promise_base(promise_base&&) noexcept = default;
    promise_base& operator=(promise_base&& other) noexcept;
    ~promise_base();

    /// A reference of the caller's own, since whoever gets the result may destroy the promise.
    [[nodiscard]] counted<future_state> hold() const;
    [[nodiscard]] counted<future_state> hold_for_future();

private:
    counted<future_state> state_;
    bool future_taken_ = false;
};

}  // namespace detail

/// The producer's end of a future, for results that come from a callback and not from a task. If it is destroyed or
/// assigned to unset, the future is cancelled. Several threads may race to set it, and the first wins. Each function
/// throws std::future_error on a promise that was moved from.
///
///     weir::promise<int> reply;
///     weir::future<int> result = reply.get_future();
///     client.send(request, [reply = std::move(reply)](int status) { reply.set_value(status); });
template <class T>
class promise : public detail::promise_base {
    using argument = std::conditional_t<std::is_void_v<T>, detail::no_argument, T>;

public:
    /// A promise whose future is pending.
    promise() : promise_base(*new detail::value_state<T>(1)) {}

    /// The future. A second call throws std::future_error.
    [[nodiscard]] future<T> get_future() { return detail::future_access::adopt(typed(*hold_for_future().leak())); }

    /// Completes the future. Returns false, and changes nothing, if it was already set or cancelled. A coroutine
    /// with no executor that awaits the future runs inside this call. If moving the value throws, the future fails.
    bool set_value(argument value) const  // NOLINT(modernize-use-nodiscard)
        requires(!std::is_void_v<T>)
    {
        return complete([&]() -> T { return std::forward<T>(value); });
    }

    /// The same, for promise<void>.
    bool set_value() const  // NOLINT(modernize-use-nodiscard)
        requires std::is_void_v<T>
    {
        return complete([] {});
    }

private:
    static detail::value_state<T>& typed(detail::future_state& state) noexcept {
        return static_cast<detail::value_state<T>&>(state);
    }

    template <class Make>
    [[nodiscard]] bool complete(const Make& make) const {
        const auto state = hold();
        if (!state->try_start()) return false;
        typed(*state).finish_with_result_of(make);
        return true;
    }
};

}  // namespace weir
