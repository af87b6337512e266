#include "harness.hpp"

#include "sim/run.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <string>

namespace weir::test {
namespace {

unsigned setting(const char* name) {
    const char* const text = std::getenv(name);
    return text != nullptr ? static_cast<unsigned>(std::stoul(text)) : 0;
}

bool passes(const char* search, const std::function<void()>& body, const sim::options& how, bool must_complete) {
    const sim::report result = sim::explore(body, how);
    if (setting("WEIR_EXPLORE_VERBOSE") != 0 && !result.failure) std::cout << search << ": " << result;
    EXPECT_TRUE(!result.failure && (result.complete || !must_complete)) << search << ": " << result;
    return !result.failure;
}

}  // namespace

void explore_well(const std::function<void()>& body, const exploration& how) {
    const unsigned depth = setting("WEIR_EXPLORE_DEPTH");
    sim::options options{.strategy = sim::strategy::exhaustive,
                         .preemptions = how.preemptions.value_or(1) + depth,
                         .timeouts = how.timeouts,
                         .spurious_wakeups = how.late_stores,
                         .failing_thread_starts = how.failing_thread_starts};
    if (how.preemptions && !passes("exhaustive", body, options, depth == 0)) return;

    options.schedules = how.schedules;
    for (unsigned i = 0; i < depth; ++i) *options.schedules *= 10;
    options.spurious_wakeups = how.spurious_wakeups;
    options.strategy = sim::strategy::random;
    if (!passes("random", body, options, false)) return;

    options.strategy = sim::strategy::pct;
    options.preemptions += 2;
    passes("pct", body, options, false);
}

int locks_held() {
    return detail::engine::run::executing()->self().locks_held;
}

std::size_t other_live_threads() {
    const auto is_live = [](const auto& thread) { return !thread->finished; };
    return static_cast<std::size_t>(std::ranges::count_if(detail::engine::run::executing()->threads(), is_live)) - 1;
}

std::size_t steps_by_others() {
    const detail::engine::run& active = *detail::engine::run::executing();
    const auto by_other = [&](const auto& step) { return step.chosen.thread != active.last_thread(); };
    return static_cast<std::size_t>(std::ranges::count_if(active.history(), by_other));
}

}  // namespace weir::test
