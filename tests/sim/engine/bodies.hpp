// Small bodies with known faults, and a way to expect one.
#pragma once

#include <weir/sim.hpp>

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <string_view>

namespace weir::test {

inline constexpr sim::options every_schedule{.strategy = sim::strategy::exhaustive};

inline void lost_update() {
    sim::atomic<int> count = 0;
    sim::thread other("other", [&] { count.store(count.load() + 1); });
    count.store(count.load() + 1);
    other.join();
    sim::check(count.load() == 2, "an update was lost");
}

inline testing::AssertionResult fails_as(const sim::report& result, sim::failure_kind kind,
                                         std::string_view text = {}) {
    if (result.failure && result.failure->kind == kind && result.failure->message.find(text) != std::string::npos) {
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << result;
}

inline testing::AssertionResult passes_completely(const sim::report& result) {
    if (result.complete && !result.failure) return testing::AssertionSuccess();
    return testing::AssertionFailure() << result;
}

}  // namespace weir::test
