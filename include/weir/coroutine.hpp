/// \file
/// Lets a function that returns a future be a coroutine.
///
/// It starts at once, on the caller, and may `co_await` a future, a shared_future, resume_on() or any other awaitable.
/// Its frame is destroyed before its future is ready, and its task-local values stay with it. Cancelling its future
/// cancels the future that it awaits, now or later, and that `co_await` throws cancelled_error. If an executor drops
/// the task that would have resumed it, the frame is destroyed and its future is cancelled.
///
///     weir::future<int> handle(weir::executor cpu) {
///         co_await weir::resume_on(cpu);
///         auto result = cpu.submit(work);
///         co_return co_await std::move(result);
///     }
#pragma once

#include <weir/detail/future/coroutine_promise.hpp>
#include <weir/executor.hpp>
#include <weir/future.hpp>

#include <coroutine>
#include <utility>

namespace weir {

/// To be awaited. Moves the coroutine to `where`, and has every later `co_await` of a future resume there too. Until
/// then it resumes on the thread that completes the future. The first move to `where` is subject to its overload
/// policy, and after that a full executor still takes the coroutine. If `where` refuses, the `co_await` throws
/// rejected_error on the thread that was refused. Throws std::invalid_argument for an empty executor.
inline detail::destination resume_on(executor where) {
    if (!where) detail::throw_empty_executor();
    return detail::destination(std::move(where));
}

}  // namespace weir

/// Makes the compiler accept `co_await` and `co_return` in a function that returns a weir::future.
template <class T, class... Arguments>
struct std::coroutine_traits<weir::future<T>, Arguments...> {
    using promise_type = weir::detail::coroutine_promise<T>;  ///< for the compiler
};
