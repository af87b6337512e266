// A hand-off's submitter that holds its task out, against the workers that may come for it.
#include "ledger.hpp"
#include "pool/idle_set.hpp"

#include <gtest/gtest.h>

#include <array>

namespace weir::test {
namespace {

TEST(HoldingOut, EachTaskEndsWithItsSubmitterOrWithOneWorker) {
    int runs_with_none_taken = 0;
    int runs_with_one_taken = 0;
    explore_well(
        [&] {
            detail::idle_set idle(1);
            detail::sleeper worker;
            std::array<int, 2> runs = {};
            int taken = 0;
            const auto submit = [&](int& own_runs) {
                task work = [&own_runs] { ++own_runs; };
                const bool gone = idle.hold_out(work, 1);
                sim::check(gone == !work, "the answer does not say who has the task");
                gone ? static_cast<void>(++taken) : work();
            };
            sim::thread first("S1", [&] { submit(runs[0]); });
            sim::thread second("S2", [&] { submit(runs[1]); });
            sim::check(idle.try_start_search());
            const bool parked = idle.park(worker, true);
            first.join();
            second.join();

            sim::check(taken == (parked ? 0 : 1) && parked == !worker.mailbox, "the two sides disagree");
            sim::check(parked ? idle.lacks_searcher() : idle.empty(), "the idle counts are wrong");
            if (!parked) worker.mailbox();
            sim::check(runs[0] == 1 && runs[1] == 1, "a task was lost or doubled");
            ++(parked ? runs_with_none_taken : runs_with_one_taken);
        },
        {.preemptions = 3});
    EXPECT_GT(runs_with_none_taken, 0);
    EXPECT_GT(runs_with_one_taken, 0);
}

TEST(HoldingOut, TaskMeetsOneFateAsThePoolShutsDown) {
    explore_well(
        [] {
            ledger tasks;
            thread_pool pool(tasks.watch({.core_threads = 1, .queue = queue::handoff()}));
            tasks.execute(pool);
            sim::thread submitter("S", [&] { ledger::await(tasks.submit(pool)); });
            sim::choose(2) == 0 ? pool.shutdown() : tasks.note_taken_out(pool.shutdown_now().size());
            submitter.join();
            tasks.close_and_audit(pool);
        },
        {.preemptions = 2, .schedules = 3000});
}

TEST(HoldingOut, SleeperGetsTheTaskThatNoBusyWorkerCameFor) {
    explore_well([] {
        sim_gate second_ran;
        thread_pool pool({.core_threads = 2, .queue = queue::handoff()});
        pool.prestart_all_core_threads();
        sim::settle();
        pool.execute([&] { second_ran.wait(); });
        pool.execute([&] { second_ran.open(); });
    });
}

TEST(HoldingOut, WaitIdleWaitsForATaskThatWasTakenOnTheWayToParking) {
    explore_well(
        [] {
            int ended = 0;
            thread_pool pool({.core_threads = 1, .queue = queue::handoff(), .on_overload = overload::block});
            for (int i = 0; i < 2; ++i) pool.execute([&] { sim::yield(), ++ended; });
            pool.wait_idle();
            sim::check(ended == 2);
        },
        {.preemptions = 2});
}

}  // namespace
}  // namespace weir::test
