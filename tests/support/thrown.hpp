// Looking inside an exception.
#pragma once

#include <weir/errors.hpp>

#include <gtest/gtest.h>

#include <exception>
#include <optional>
#include <string>
#include <string_view>

namespace weir::test {

/// The Error that `action()` throws, or nothing if it returns. Any other exception passes through.
template <class Error, class Action>
std::optional<Error> thrown_by(Action&& action) {
    try {
        static_cast<void>(action());
    } catch (const Error& error) {
        return error;
    }
    return std::nullopt;
}

/// The what() of the Error that `action()` throws.
template <class Error, class Action>
std::string message_thrown_by(Action&& action) {
    try {
        static_cast<void>(action());
    } catch (const Error& error) {
        return error.what();
    }
    return "(nothing was thrown)";
}

/// The what() of a stored exception.
inline std::string message_of(const std::exception_ptr& error) {
    return message_thrown_by<std::exception>([&] {
        if (error) std::rethrow_exception(error);
    });
}

/// Why `action()` was rejected, or nothing if it was not.
template <class Action>
std::optional<reject_reason> rejection_of(Action&& action) {
    const auto error = thrown_by<rejected_error>(action);
    return error ? std::optional(error->reason()) : std::nullopt;
}

/// Reads a future. Gives the reason why it was cancelled, or nothing if it has a value.
template <class Future>
std::optional<cancel_reason> cancellation_of(Future&& result) {
    const auto error = thrown_by<cancelled_error>([&] { static_cast<void>(result.get()); });
    return error ? std::optional(error->reason()) : std::nullopt;
}

/// For `EXPECT_TRUE(contains(error.what(), "max_threads"))`, which then shows the text.
inline testing::AssertionResult contains(std::string_view text, std::string_view part) {
    if (text.find(part) != std::string_view::npos) return testing::AssertionSuccess() << '"' << text << "\" has it";
    return testing::AssertionFailure() << '"' << text << "\" lacks \"" << part << '"';
}

}  // namespace weir::test
