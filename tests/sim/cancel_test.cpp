// Cancelling a task against its start and its end, and running an awaited task in place.
#include "choices.hpp"

#include <stop_token>

namespace weir::test {
namespace {

using namespace std::chrono_literals;

TEST(Cancel, RacesTheStartAndTheEnd) {
    explore_well(
        [] {
            ledger tasks;
            thread_pool pool(tasks.watch({.core_threads = 1}));
            pool.prestart_core_thread();
            ledger::entry& job = tasks.submit(pool);
            const bool only_if_pending = sim::choose(2) == 1;
            const bool cancelled = only_if_pending ? job.result.cancel_if_pending() : job.result.cancel();
            ledger::await(job);
            sim::check(job.result.status() == (cancelled ? task_status::cancelled : task_status::succeeded));
            tasks.close_and_audit(pool);
            if (only_if_pending) sim::check(job.runs == (cancelled ? 0 : 1));
        },
        {.preemptions = 2});
}

TEST(Cancel, OnlyOneOfTwoCancellersWins) {
    explore_well(
        [] {
            ledger tasks;
            thread_pool pool(tasks.watch({.core_threads = 1}));
            ledger::entry& job = tasks.submit(pool);
            bool other_won = false;
            sim::thread other("C", [&, handle = job.result.handle()]() mutable { other_won = handle.cancel(); });
            const bool won = job.result.cancel();
            ledger::await(job);
            other.join();
            sim::check(!(won && other_won));
            sim::check((won || other_won) == (job.result.status() == task_status::cancelled));
            tasks.close_and_audit(pool);
        },
        {.preemptions = 2});
}

TEST(Cancel, StopRequestAlwaysEndsASleep) {
    explore_well(
        [] {
            thread_pool pool({.core_threads = 1});
            future<void> job = pool.submit([] { sim::check(!this_task::sleep_for(duration::max())); });
            if (sim::choose(2) == 0) {
                job.cancel();
            } else {
                pool.shutdown_now();
            }
            job.wait();
        },
        {.preemptions = 2});
}

TEST(Cancel, StopCallbackRunsOnceAndUnderNoLock) {
    explore_well(
        [] {
            thread_pool pool({.core_threads = 1});
            future<void> job = pool.submit([](const std::stop_token& stop) {
                sim::atomic<int> calls = 0;
                const detail::sys::stop_callback<std::function<void()>> wake(stop, [&] {
                    check_no_lock();
                    sim::check(++calls == 1);
                    calls.notify_one();
                });
                calls.wait(0);
            });
            sim::thread closer("X", [&] { pool.shutdown_now(); });
            job.cancel();
            job.wait();
            closer.join();
        },
        {.preemptions = 2});
}

TEST(Cancel, RequestNeverLeaksIntoTheNextTask) {
    explore_well(
        [] {
            thread_pool pool({.core_threads = 1});
            future<void> first = pool.submit([](const std::stop_token&) { sim::yield(); });
            future<bool> second = pool.submit([](const std::stop_token& stop) {
                sim::yield();
                return stop.stop_requested() || this_task::stop_requested();
            });
            first.cancel();
            sim::check(!second.get());
        },
        {.preemptions = 2});
}

TEST(Cancel, TimedGetLeavesTheFutureUsable) {
    explore_well(
        [] {
            thread_pool pool({.core_threads = 1});
            future<int> job = pool.submit([] { return 7; });
            try {
                sim::check(job.get_for(1s) == 7);
            } catch (const timeout_error&) {
                sim::check(job.get() == 7);
            }
        },
        {.preemptions = 2});
}

class InPlace : public testing::TestWithParam<std::string> {};

TEST_P(InPlace, AwaitedTaskRunsOnceOnTheWaiterOrAnotherWorker) {
    explore_well(
        [] {
            int runs = 0;
            thread_pool pool(
                {.core_threads = 1 + sim::choose(2), .queue = queue_named(GetParam()), .on_overload = overload::block});
            pool.prestart_all_core_threads();
            sim::settle();
            sim::check(pool.submit([&] { return pool.submit([&] { return ++runs; }).get(); }).get() == 1);
            pool.close();
            const pool_stats stats = pool.stats();
            sim::check(runs == 1 && stats.completed + stats.ran_on_caller == 2 && stats.queued == 0);
        },
        {.preemptions = 1, .schedules = 1000});
}

TEST_P(InPlace, RacesShutdownNowAndCancel) {
    explore_well(
        [] {
            ledger tasks;
            sim_gate offered;
            ledger::entry* inner = nullptr;
            thread_pool pool({.core_threads = 1, .queue = queue_named(GetParam())});
            pool.execute([&] {
                inner = &tasks.submit(pool);
                offered.open();
                ledger::await(*inner);
            });
            offered.wait();
            if (sim::choose(2) == 0) {
                pool.shutdown_now();
            } else if (inner->result.valid()) {
                inner->result.handle().cancel();
            }
            pool.close();
            sim::check(inner->destroyed && inner->runs <= 1);
        },
        {.preemptions = 2});
}

INSTANTIATE_TEST_SUITE_P(, InPlace, every_queue(), name_of_queue);

}  // namespace
}  // namespace weir::test
