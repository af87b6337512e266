/// \file
/// A task and its future, before any executor has it.
#pragma once

#include <weir/detail/call_state.hpp>
#include <weir/future.hpp>
#include <weir/task.hpp>

#include <type_traits>
#include <utility>

namespace weir {

/// Wraps `f()` or `f(std::stop_token)` in a task whose outcome goes to the future. A future that `f` returns is
/// unwrapped. Throws std::invalid_argument for a null pointer or an empty std::function.
///
///     auto [work, result] = weir::make_task([] { return 42; });
///     std::thread(std::move(work)).detach();
template <class F>
[[nodiscard]] std::pair<task, future<detail::submit_result_t<F>>> make_task(F&& function) {
    if constexpr (detail::check_callable<F>()) {
        detail::require_target(function);
        auto& state = *new detail::state_for<std::decay_t<F>>(std::in_place, std::forward<F>(function));
        auto result = detail::future_access::adopt<detail::submit_result_t<F>>(state);
        return {detail::task_access::for_state(state), std::move(result)};
    } else {
        return {};
    }
}

}  // namespace weir
