// The pool's invariants, over each queue and policy. The ledger checks that every task meets one fate, that no user
// code runs under a lock, that captures die before a future is ready, and that close() joins every thread. The
// simulator itself checks that no task waits while a worker sleeps or none is alive.
#include "choices.hpp"

#include <tuple>

namespace weir::test {
namespace {

using namespace std::chrono_literals;

class EachQueueAndPolicy : public testing::TestWithParam<std::tuple<std::string, std::string>> {
protected:
    static pool_options sized(std::size_t core, std::size_t max) {
        return {.core_threads = core,
                .max_threads = max,
                .keep_alive = 1s,
                .queue = queue_named(std::get<0>(GetParam())),
                .on_overload = policy_named(std::get<1>(GetParam()))};
    }
};

TEST_P(EachQueueAndPolicy, EveryTaskMeetsOneFateUnderOverload) {
    explore_well([] {
        ledger tasks;
        thread_pool pool(tasks.watch(sized(0, 1)));
        sim::thread other("S", [&] { ledger::await(tasks.submit(pool, {.priority = 1})); });
        const ledger::entry& plain = tasks.execute(pool);
        ledger::await(tasks.submit(pool));
        other.join();
        pool.wait_idle();
        sim::check(plain.destroyed, "wait_idle() returned before a task's captures were destroyed");
        const pool_stats stats = tasks.close_and_audit(pool);
        sim::check(tasks.runs() == stats.completed + stats.ran_on_caller);
        sim::check(stats.largest_threads <= 1, "more workers than max_threads");
    });
}

TEST_P(EachQueueAndPolicy, EveryTaskMeetsOneFateAcrossShutdown) {
    explore_well([] {
        ledger tasks;
        thread_pool pool(tasks.watch(sized(1, 1)));
        const bool at_once = sim::choose(2) == 1;
        sim::thread closer("X", [&] { at_once ? tasks.note_taken_out(pool.shutdown_now().size()) : pool.shutdown(); });
        tasks.execute(pool);
        const ledger::entry& second = tasks.submit(pool);
        ledger::await(tasks.submit(pool));
        ledger::await(second);
        closer.join();
        const pool_stats stats = tasks.close_and_audit(pool);
        sim::check(tasks.runs() == stats.completed + stats.ran_on_caller);
    });
}

INSTANTIATE_TEST_SUITE_P(, EachQueueAndPolicy, testing::Combine(every_queue(), every_policy()),
                         [](const auto& test) { return std::get<0>(test.param) + "_" + std::get<1>(test.param); });

class EachQueue : public testing::TestWithParam<std::string> {};

TEST_P(EachQueue, TasksThatWaitForEachOtherFinishOnAsManyWorkers) {
    explore_well([] {
        sim_gate first_runs;
        sim_gate second_runs;
        thread_pool pool({.core_threads = 2, .queue = queue_named(GetParam()), .on_overload = overload::block});
        pool.prestart_all_core_threads();
        pool.execute([&] { first_runs.open(), second_runs.wait(); });
        pool.submit([&] { second_runs.open(), first_runs.wait(); }).get();
    });
}

TEST_P(EachQueue, OneWorkerRunsTasksInOrderOfArrival) {
    explore_well(
        [] {
            std::string order;
            thread_pool pool({.core_threads = 1, .queue = queue_named(GetParam()), .on_overload = overload::block});
            for (const char letter : {'a', 'b', 'c'}) pool.execute([&order, letter] { order += letter; });
            pool.wait_idle();
            sim::check(order == "abc", order);
        },
        {.preemptions = 2});
}

TEST_P(EachQueue, IdlePoolTakesNoStepAndItsStatsAreExact) {
    explore_well(
        [] {
            thread_pool pool({.core_threads = 1,
                              .max_threads = 2,
                              .keep_alive = 1s,
                              .growth = growth::threads_first,
                              .queue = queue_named(GetParam()),
                              .on_overload = overload::block});
            for (int i = 0; i < 3; ++i) pool.execute([] {});
            sim::sleep_for(1min);
            const pool_stats stats = pool.stats();
            sim::check(stats.threads == 1 && stats.active_threads == 0 && stats.queued == 0 && stats.completed == 3);
            const std::size_t before = steps_by_others();
            sim::sleep_for(24h);
            sim::check(steps_by_others() == before, "an idle worker woke");
        },
        {.timeouts = sim::timeouts::when_blocked, .spurious_wakeups = false});
}

TEST_P(EachQueue, TaskArrivesAsTheLastWorkerLeaves) {
    explore_well(
        [] {
            ledger tasks;
            thread_pool pool(tasks.watch({.core_threads = 0,
                                          .max_threads = 1,
                                          .keep_alive = 1ms,
                                          .queue = queue_named(GetParam()),
                                          .on_overload = overload::block}));
            tasks.execute(pool);
            sim::settle();
            ledger::await(tasks.submit(pool));
            tasks.close_and_audit(pool);
            sim::check(tasks.runs() == 2);
        },
        {.preemptions = 2});
}

TEST_P(EachQueue, FailingThreadStartsStrandNothing) {
    explore_well(
        [] {
            ledger tasks;
            thread_pool pool(tasks.watch({.core_threads = sim::choose(2),
                                          .max_threads = 2,
                                          .keep_alive = 1ms,
                                          .queue = queue_named(GetParam())}));
            sim::thread other("S", [&] { ledger::await(tasks.submit(pool)); });
            ledger::await(tasks.submit(pool));
            other.join();
            tasks.close_and_audit(pool);
        },
        {.preemptions = 1, .schedules = 1000, .failing_thread_starts = true});
}

TEST_P(EachQueue, TakingTasksOutRacesTheWorkerAndTermination) {
    explore_well([] {
        ledger tasks;
        thread_pool pool(
            tasks.watch({.core_threads = 1, .queue = queue_named(GetParam()), .on_overload = overload::block}));
        tasks.execute(pool);
        ledger::entry& queued = tasks.submit(pool);
        sim::thread closer("X", [&] { pool.shutdown(); });
        switch (sim::choose(3)) {
            case 0: tasks.note_taken_out(pool.drain_queue().size()); break;
            case 1: tasks.note_taken_out(pool.remove(queued.result.handle()) ? 1 : 0); break;
            default: queued.result.cancel_if_pending(), tasks.note_taken_out(pool.purge_cancelled());
        }
        closer.join();
        tasks.close_and_audit(pool);
    });
}

INSTANTIATE_TEST_SUITE_P(, EachQueue, every_queue(), name_of_queue);

}  // namespace
}  // namespace weir::test
