// Workers and producers that go to sleep, against the threads that must wake them.
#include "choices.hpp"

namespace weir::test {
namespace {

using namespace std::chrono_literals;

TEST(Parking, TaskReachesAWorkerThatIsAboutToPark) {
    explore_well(
        [] {
            thread_pool pool({.core_threads = 1});
            pool.prestart_core_thread();
            for (int i = 0; i < 2; ++i) sim::check(pool.submit([i] { return i; }).get() == i);
        },
        {.preemptions = 2});
}

TEST(Parking, ShutdownReachesWorkersThatAreAboutToPark) {
    explore_well(
        [] {
            thread_pool pool({.core_threads = 2});
            pool.prestart_all_core_threads();
            if (sim::choose(2) == 1) pool.shutdown_now();
            pool.close();
            sim::check(other_live_threads() == 0);
        },
        {.preemptions = 1});
}

TEST(Parking, WakeupIsNotSpentOnAWorkerThatTimesOut) {
    explore_well(
        [] {
            thread_pool pool({.core_threads = 2, .keep_alive = 1s});
            pool.prestart_all_core_threads();
            pool.reconfigure({.core_threads = 1});
            sim::settle();
            pool.submit([] {}).get();
        },
        {.preemptions = 1});
}

TEST(Parking, WorkerThatParkedForGoodTimesOutOnceAnotherIsAdded) {
    explore_well(
        [] {
            sim_gate release;
            thread_pool pool({.core_threads = 1, .max_threads = 2, .keep_alive = 1s, .queue = queue::handoff()});
            pool.execute([] {});
            pool.execute([&] { release.wait(); });
            sim::sleep_for(1min);
            sim::check(pool.stats().threads == 1);
            release.open();
        },
        {.timeouts = sim::timeouts::when_blocked});
}

TEST(Parking, WaitIdleSeesTheLastTaskEnd) {
    explore_well(
        [] {
            int ended = 0;
            thread_pool pool({.core_threads = 1});
            pool.execute([&] { pool.execute([&] { sim::yield(), ++ended; }); });
            pool.wait_idle();
            sim::check(ended == 1);
        },
        {.preemptions = 2});
}

// No submitter wakes a worker while one is searching, so the searcher must pass the wake-up on.
TEST(Searching, SearcherThatFindsWorkWakesTheNext) {
    explore_well(
        [] {
            sim::atomic<int> arrived = 0;
            sim_gate all_arrived;
            thread_pool pool({.core_threads = 3});
            pool.prestart_all_core_threads();
            sim::settle();
            for (int i = 0; i < 3; ++i) pool.execute([&] { ++arrived == 3 ? all_arrived.open() : all_arrived.wait(); });
            all_arrived.wait();
        },
        {.preemptions = 0, .schedules = 3000});
}

TEST(Searching, WorkerThatEndsATaskSearchesWhileAnotherSleeps) {
    explore_well(
        [] {
            sim_gate second_ran;
            thread_pool pool({.core_threads = 2});
            pool.prestart_all_core_threads();
            sim::settle();
            pool.execute([] {});
            pool.execute([&] { second_ran.wait(); });
            pool.execute([&] { second_ran.open(); });
            second_ran.wait();
        },
        {.preemptions = 1, .schedules = 3000});
}

// The worker counts as a searcher from before it wakes the waiter, so it must answer for what that one submits.
TEST(Searching, WorkerThatWakesAWaiterPassesOnTheSearch) {
    explore_well(
        [] {
            sim_gate second_ran;
            thread_pool pool({.core_threads = 2});
            pool.prestart_all_core_threads();
            sim::settle();
            pool.submit([] {}).get();
            pool.execute([&] { second_ran.wait(); });
            pool.execute([&] { second_ran.open(); });
            second_ran.wait();
        },
        {.preemptions = 1, .schedules = 2000});
}

TEST(Searching, ThreadsFirstNeverQueuesBehindABusyWorkerBelowMax) {
    explore_well(
        [] {
            sim_gate second_ran;
            thread_pool pool({.core_threads = 0, .max_threads = 2, .keep_alive = 1s, .growth = growth::threads_first});
            pool.execute([] {});
            pool.execute([&] { second_ran.wait(); });
            pool.execute([&] { second_ran.open(); });
            second_ran.wait();
        },
        {.preemptions = 1, .schedules = 3000});
}

TEST(Searching, LeavingWorkerIsReplacedBesideABusyOne) {
    explore_well(
        [] {
            sim_gate second_ran;
            thread_pool pool({.core_threads = 2, .keep_alive = 1s, .allow_core_timeout = true});
            pool.execute([&] { second_ran.wait(); });
            pool.prestart_core_thread();
            sim::settle();
            pool.execute([&] { second_ran.open(); });
            second_ran.wait();
        },
        {.preemptions = 1, .schedules = 3000});
}

class BlockedProducer : public testing::TestWithParam<std::string> {
protected:
    static pool_options blocking() {
        return {.core_threads = 1, .queue = queue_named(GetParam()), .on_overload = overload::block};
    }

    static void fill(thread_pool& pool, const sim_gate& release) {
        pool.execute([&] { release.wait(); });
        if (GetParam() != "handoff") pool.execute([] {});
    }
};

TEST_P(BlockedProducer, IsRejectedByShutdownThoughNoRoomComes) {
    explore_well(
        [] {
            sim_gate release;
            thread_pool pool(blocking());
            fill(pool, release);
            sim::settle();
            sim::thread producer("S", [&] {
                try {
                    pool.execute([] {});
                    sim::check(false, "a full pool took a task");
                } catch (const rejected_error& error) {
                    sim::check(error.reason() == reject_reason::shut_down);
                }
            });
            pool.shutdown();
            producer.join();
            release.open();
        },
        {.preemptions = 2});
}

TEST_P(BlockedProducer, EachOfTwoGetsItsTurn) {
    explore_well(
        [] {
            sim_gate release;
            thread_pool pool(blocking());
            fill(pool, release);
            sim::settle();
            sim::thread producer("S", [&] { pool.submit([] {}).get(); });
            release.open();
            pool.submit([] {}).get();
            producer.join();
        },
        {.schedules = 2000});
}

TEST_P(BlockedProducer, WakesForRoomThatNoWorkerMade) {
    explore_well(
        [] {
            sim_gate release;
            thread_pool pool(blocking());
            fill(pool, release);
            sim::settle();
            sim::thread producer("S", [&] { pool.execute([] {}); });
            if (GetParam() == "handoff" || sim::choose(2) == 0) {
                pool.reconfigure({.max_threads = 2});
            } else {
                pool.drain_queue();
            }
            producer.join();
            release.open();
        },
        {.preemptions = 1});
}

INSTANTIATE_TEST_SUITE_P(, BlockedProducer,
                         testing::Values<std::string>("bounded", "preallocated", "handoff", "bounded_priority",
                                                      "custom"),
                         name_of_queue);

}  // namespace
}  // namespace weir::test
