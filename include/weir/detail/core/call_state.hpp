// The states that hold their own callable, so that `submit` makes one allocation.
#pragma once

#include <weir/detail/core/callable.hpp>
#include <weir/detail/core/future_state.hpp>
#include <weir/detail/core/unwrap_link.hpp>
#include <weir/future.hpp>

#include <optional>
#include <type_traits>
#include <utility>

namespace weir::detail {

/// Starts with two references: the task's and the future's.
template <class F>
class call_state : public value_state<submit_result_t<F>> {
public:
    template <class Source>
    call_state(std::in_place_t /*tag*/, Source&& source)
        : value_state<submit_result_t<F>>(2), function_(std::forward<Source>(source)) {}
    ~call_state() noexcept override { call_state::drop_callable(); }

private:
    bool invoke() override {
        this->store_result_of([this]() -> decltype(auto) { return call(function_); });
        return true;
    }
    void drop_callable() noexcept override {
        if (std::exchange(has_function_, false)) function_.~F();
    }
    [[nodiscard]] bool is_plain_call() const noexcept override { return true; }

    // Not an optional: this flag fits in the padding of a state that has no value, which saves a size of block.
    bool has_function_ = true;
    union {
        F function_;
    };
};

/// For a callable that returns a future. It keeps the callable until that future is ready, since a coroutine lambda's
/// captures live in the lambda and not in its frame.
template <class F>
class unwrapping_state : public value_state<submit_result_t<F>>, private unwrap_link {
public:
    template <class Source>
    unwrapping_state(std::in_place_t tag, Source&& source)
        : value_state<submit_result_t<F>>(2), function_(tag, std::forward<Source>(source)) {}

private:
    bool invoke() override {
        adopt(counted<future_state>::adopt(future_access::take(call(*function_)).leak()));
        return false;
    }
    void finish_by_itself() noexcept override { await_inner(); }

    future_state& own_state() noexcept override { return *this; }
    unwrap_link* unwrapper() noexcept override { return this; }
    void finish_like_inner(future_state& inner) noexcept override {
        this->finish_like(static_cast<value_state<submit_result_t<F>>&>(inner));
    }
    void drop_callable() noexcept override { function_.reset(); }

    std::optional<F> function_;
};

template <class F>
using state_for = std::conditional_t<is_future<call_result_t<F>>, unwrapping_state<F>, call_state<F>>;

}  // namespace weir::detail
