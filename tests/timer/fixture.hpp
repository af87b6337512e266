// What the scheduler's tests share.
#pragma once

#include "support/capture_probe.hpp"
#include "support/error_log.hpp"
#include "support/eventually.hpp"
#include "support/gate.hpp"
#include "support/journal.hpp"
#include "support/thrown.hpp"

#include <weir/inline_executor.hpp>
#include <weir/manual_executor.hpp>
#include <weir/scheduler.hpp>

#include <gtest/gtest.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <vector>

namespace weir::test {

using namespace std::chrono_literals;

/// Most tests pass their tasks as one of these, so that the scheduler's templates are compiled once.
using job = std::function<void()>;
using int_job = std::function<int()>;

inline const job nothing = [] {};
inline const int_job seven = [] { return 7; };
inline const job throws_boom = [] { throw std::runtime_error("boom"); };

inline constexpr auto for_ever = std::chrono::hours::max();

/// A scheduler whose tasks run inside `clock.advance`.
class on_manual_clock : public testing::Test {
protected:
    using times = std::vector<std::int64_t>;

    [[nodiscard]] std::int64_t now_ms() const { return clock.now().time_since_epoch() / 1ms; }

    /// A task that notes the time in `ran_at`.
    job stamp() {
        return [this] { ran_at.push_back(now_ms()); };
    }

    times ran_at;
    error_log errors;
    manual_clock clock;
    scheduler timers{inline_executor{}, {.clock = &clock, .on_error = errors.handler()}};
};

/// Has one worker and no queue, so that one blocked task fills it.
inline thread_pool tiny_pool(const overload& policy = overload::reject) {
    return thread_pool({.name = "tiny", .core_threads = 1, .queue = queue::handoff(), .on_overload = policy});
}

}  // namespace weir::test
