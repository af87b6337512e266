/// \file
/// The executor with no thread and no queue.
#pragma once

#include <weir/executor.hpp>

namespace weir {

/// Runs each task at once, on the caller. An exception from an `execute` task leaves that call.
///
///     weir::executor here = weir::inline_executor{};
class inline_executor : public detail::submitter<inline_executor> {
public:
    inline_executor() noexcept {}  // NOLINT(modernize-use-equals-default): `{}` must not reach the private base

    /// A handle. All of them are equal.
    [[nodiscard]] executor get_executor() const;  // NOLINT(readability-convert-member-functions-to-static)
    /// The same handle.
    operator executor() const { return get_executor(); }

private:
    friend submitter;
    static executor_backend& backend() noexcept;
};

}  // namespace weir
