// Changing a pool's size, replacing its workers, and ending it.
#include "choices.hpp"

#include <weir/pool_handle.hpp>

#include <optional>
#include <stdexcept>

namespace weir::test {
namespace {

using namespace std::chrono_literals;

TEST(Staffing, LargestThreadsCountsWorkersThatStartTogether) {
    explore_well(
        [] {
            thread_pool pool({.core_threads = 2});
            sim::thread other("S", [&] { pool.prestart_core_thread(); });
            pool.prestart_core_thread();
            other.join();
            sim::check(pool.stats().largest_threads == 2);
        },
        {.preemptions = 1});
}

TEST(Staffing, DiscardOldestAgainstShutdownDropsOnlyOneTask) {
    explore_well(
        [] {
            sim_gate hold;
            thread_pool pool({.core_threads = 1, .queue = queue::bounded(1), .on_overload = overload::discard_oldest});
            pool.execute([&] { hold.wait(); });
            pool.execute([] {});
            sim::settle();
            sim::thread closer("X", [&] { pool.shutdown(); });
            pool.execute([] {});
            closer.join();
            hold.open();
            pool.close();
            sim::check(pool.stats().dropped == 1);
        },
        {.preemptions = 1});
}

TEST(Staffing, LastLookSeesAPushWhoseCountIsLate) {
    explore_well(
        [] {
            sim_gate ran;
            thread_pool pool({.core_threads = 1, .keep_alive = 1ms, .allow_core_timeout = true});
            pool.prestart_core_thread();
            sim::sleep_for(1ms);
            pool.execute([&] { ran.open(); });
            ran.wait();
        },
        {.preemptions = 2, .timeouts = sim::timeouts::when_blocked, .late_stores = true});
}

TEST(Reconfigure, RaisingCoreAgainstATimeoutStrandsNothing) {
    explore_well(
        [] {
            ledger tasks;
            thread_pool pool(tasks.watch({.core_threads = 0, .max_threads = 1, .keep_alive = 1ms}));
            tasks.execute(pool);
            sim::settle();
            sim::thread tuner("R", [&] { pool.reconfigure({.core_threads = 1}); });
            ledger::await(tasks.submit(pool));
            tuner.join();
            sim::check(tasks.close_and_audit(pool).largest_threads == 1);
        },
        {.preemptions = 1});
}

TEST(Reconfigure, RaisingCoreAgainstASubmitterStartsAWorkerForItsTask) {
    explore_well(
        [] {
            sim_gate second_ran;
            thread_pool pool({.core_threads = 1, .max_threads = 2, .queue = queue::bounded(1)});
            pool.execute([&] { second_ran.wait(); });
            sim::settle();
            sim::thread tuner("R", [&] { pool.reconfigure({.core_threads = 2}); });
            pool.execute([&] { second_ran.open(); });
            second_ran.wait();
            tuner.join();
        },
        {.preemptions = 2, .schedules = 3000});
}

TEST(Reconfigure, TimingsCoverTheFirstTaskAfterThemOnAWorkerThatNeverSlept) {
    explore_well(
        [] {
            thread_pool pool({.core_threads = 1});
            for (int i = 0; i < 2; ++i) pool.execute([] {});
            pool.reconfigure({.measure_timings = true});
            pool.execute([] {});
            pool.close();
            sim::check(pool_handle(pool).timings().queue_wait.count() == 1);
        },
        {.preemptions = 2});
}

TEST(Reconfigure, WorkersThatAreAboutToParkSeeEachChange) {
    explore_well(
        [] {
            const std::size_t change = sim::choose(4);
            thread_pool pool({.core_threads = 2,
                              .keep_alive = change == 3 ? duration::max() : duration(1s),
                              .allow_core_timeout = change == 3});
            pool.prestart_all_core_threads();
            if (change == 0) pool.reconfigure({.core_threads = 1});
            if (change == 1) pool.reconfigure({.core_threads = 1, .max_threads = 1, .keep_alive = duration::max()});
            if (change == 2) pool.reconfigure({.allow_core_timeout = true});
            if (change == 3) pool.reconfigure({.keep_alive = 1s});
            sim::sleep_for(1min);
            sim::check(pool.stats().threads == (change < 2 ? 1 : 0));
        },
        {.timeouts = sim::timeouts::when_blocked});
}

TEST(Reconfigure, TwoTimeoutsAtOnceKeepTheCoreWorker) {
    explore_well(
        [] {
            thread_pool pool({.core_threads = 2, .keep_alive = 1s});
            pool.prestart_all_core_threads();
            sim::settle();
            pool.reconfigure({.core_threads = 1});
            sim::sleep_for(1min);
            sim::check(pool.stats().threads == 1);
        },
        {.preemptions = 1, .timeouts = sim::timeouts::when_blocked});
}

TEST(Reconfigure, LoweringMaxAgainstASubmitterStrandsNothing) {
    explore_well(
        [] {
            ledger tasks;
            thread_pool pool(tasks.watch({.core_threads = 2, .keep_alive = 1ms, .allow_core_timeout = true}));
            pool.prestart_all_core_threads();
            sim::settle();
            sim::thread tuner("R", [&] { pool.reconfigure({.core_threads = 0, .max_threads = 1}); });
            ledger::await(tasks.submit(pool));
            tuner.join();
            tasks.close_and_audit(pool);
        },
        {.schedules = 3000});
}

TEST(Reconfigure, RaisingCapacityWakesABlockedProducer) {
    explore_well(
        [] {
            sim_gate release;
            thread_pool pool({.core_threads = 1, .queue = queue::bounded(1), .on_overload = overload::block});
            pool.execute([&] { release.wait(); });
            pool.execute([] {});
            sim::thread producer("S", [&] { pool.execute([] {}); });
            pool.reconfigure({.queue_capacity = 2});
            producer.join();
            release.open();
        },
        {.preemptions = 2});
}

TEST(Replacement, QueuedTaskSurvivesAThrowingTaskAndAFailedStart) {
    explore_well(
        [] {
            thread_pool pool({.core_threads = 1, .replace_worker_on_error = true});
            if (!pool.try_execute([] { throw std::runtime_error("replace me"); })) return;
            std::optional<future<int>> next = pool.try_submit([] { return 1; });
            if (sim::choose(2) == 1) pool.shutdown();
            if (next) next->wait();
            pool.close();
            sim::check(other_live_threads() == 0);
        },
        {.preemptions = 2, .failing_thread_starts = true});
}

TEST(Replacement, FailedPrestartAnswersForTasksQueuedMeanwhile) {
    explore_well(
        [] {
            ledger tasks;
            thread_pool pool(tasks.watch({.core_threads = 1}));
            sim::thread submitter("S", [&] { ledger::await(tasks.submit(pool)); });
            pool.prestart_core_thread();
            submitter.join();
            tasks.close_and_audit(pool);
        },
        {.preemptions = 2, .failing_thread_starts = true});
}

TEST(Replacement, FailedStartAgainstShutdownStillTerminates) {
    explore_well(
        [] {
            ledger tasks;
            thread_pool pool(tasks.watch({.core_threads = sim::choose(2), .max_threads = 1}));
            sim::thread submitter("S", [&] { ledger::await(tasks.submit(pool)); });
            pool.close();
            submitter.join();
            tasks.close_and_audit(pool);
        },
        {.preemptions = 2, .failing_thread_starts = true});
}

TEST(Destruction, JoinsEveryWorkerEvenThoseThatRetired) {
    explore_well(
        [] {
            int ran = 0;
            {
                thread_pool pool(
                    {.core_threads = 0, .max_threads = 2, .keep_alive = 1ms, .growth = growth::threads_first});
                for (int i = 0; i < 2; ++i) pool.execute([&] { ++ran; });
            }
            sim::check(ran == 2 && other_live_threads() == 0);
        },
        {.preemptions = 2});
}

TEST(Destruction, TwoClosersBothWaitForTheJoin) {
    explore_well(
        [] {
            thread_pool pool({.core_threads = 1});
            pool.execute([] {});
            bool other_done = false;
            sim::thread other("X", [&] {
                pool.shutdown();
                if (pool.await_termination(1s)) sim::check(other_live_threads() == 1, "a worker outlived the wait");
                other_done = true;
            });
            pool.close();
            sim::check(other_live_threads() == (other_done ? 0 : 1), "a worker outlived close()");
            other.join();
        },
        {.preemptions = 2});
}

TEST(Destruction, HandleSubmitsWhileThePoolDies) {
    explore_well(
        [] {
            auto pool = std::make_unique<thread_pool>(pool_options{.core_threads = sim::choose(2), .max_threads = 1});
            sim::thread submitter("S", [handle = pool->get_executor()] {
                if (auto job = handle.try_submit([] { return 1; })) sim::check(job->get() == 1);
            });
            pool.reset();
            submitter.join();
        },
        {.preemptions = 2});
}

TEST(Destruction, OnItsOwnWorkerDetaches) {
    explore_well(
        [] {
            auto pool = std::make_shared<thread_pool>(pool_options{.core_threads = 1});
            future<void> holder = pool->submit([pool] { sim::yield(); });
            future<int> queued = pool->submit([] { return 1; });
            pool.reset();
            sim::check(queued.get() == 1);
        },
        {.preemptions = 2});
}

TEST(Destruction, DetachedPoolFinishesItsTasksAndEnds) {
    explore_well(
        [] {
            future<int> last;
            {
                thread_pool pool({.core_threads = 2});
                for (int i = 0; i < 3; ++i) last = pool.submit([i] { return i; });
                pool.detach();
            }
            sim::check(last.get() == 2);
        },
        {.preemptions = 1});
}

}  // namespace
}  // namespace weir::test
