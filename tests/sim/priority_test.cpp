// A priority queue's submitters, against the worker that sorts their tasks.
#include "harness.hpp"

#include <weir/thread_pool.hpp>

#include <gtest/gtest.h>

namespace weir::test {
namespace {

TEST(PriorityInbox, TaskThatWasPushedDuringASortStillOvertakesLowerOnes) {
    explore_well(
        [] {
            thread_pool pool({.core_threads = 1, .queue = queue::priority()});
            sim_gate release;
            sim_gate pushed;
            bool urgent_ran = false;
            pool.execute([&] { release.wait(); });
            pool.execute([&] { pushed.wait(); }, {.priority = 3});
            pool.execute([&] { sim::check(urgent_ran, "a task ran before a higher one that was queued"); });
            release.open();
            pool.execute([&] { urgent_ran = true; }, {.priority = 2});
            pushed.open();
            pool.close();
        },
        {.preemptions = 2, .late_stores = true});
}

}  // namespace
}  // namespace weir::test
