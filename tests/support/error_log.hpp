// Collects what an executor tells its `on_error`.
#pragma once

#include "support/eventually.hpp"
#include "support/journal.hpp"

#include <weir/errors.hpp>

#include <cstddef>
#include <functional>
#include <vector>

namespace weir::test {

/// The handler may outlive the log.
///
///     error_log errors;
///     thread_pool pool({.on_error = errors.handler()});
///     ASSERT_TRUE(errors.await(error_kind::task_failed));
class error_log {
public:
    [[nodiscard]] std::function<void(const error_report&)> handler() const {
        return [reports = reports_](const error_report& report) { reports.add(report); };
    }

    [[nodiscard]] std::vector<error_report> reports() const { return reports_.entries(); }
    [[nodiscard]] std::size_t size() const { return reports_.size(); }

    [[nodiscard]] std::size_t count(error_kind kind) const {
        std::size_t found = 0;
        for (const error_report& report : reports()) found += report.kind == kind ? 1 : 0;
        return found;
    }

    /// Returns false if there are fewer than `at_least` reports of this kind within `patience`.
    [[nodiscard]] bool await(error_kind kind, std::size_t at_least = 1) const {
        return eventually([&] { return count(kind) >= at_least; });
    }

private:
    journal<error_report> reports_;
};

}  // namespace weir::test
