// The work-stealing deque, the adapters' runners and blocking_queue, under every schedule within a bound.
#include <weir/blocking_queue.hpp>
#include <weir/fork_join_pool.hpp>
#include <weir/inline_executor.hpp>
#include <weir/keyed_executor.hpp>
#include <weir/limited.hpp>
#include <weir/strand.hpp>
#include <weir/thread_pool.hpp>

#include "fork_join/frame_deque.hpp"
#include "harness.hpp"

#include <gtest/gtest.h>

#include <array>
#include <chrono>
#include <deque>
#include <memory>
#include <optional>

namespace weir::test::executors {
namespace {

using namespace std::chrono_literals;

/// Does with each runner whatever the search chooses: refuses it, drops it, or runs it here or on a new thread.
class fickle_backend final : public executor_backend {
public:
    explicit fickle_backend(bool may_drop) : may_drop_(may_drop) {}

    void execute(task work, const task_options& options) override {
        if (!try_execute(work, options)) throw refusal();
    }

    bool try_execute(task& work, const task_options& /*options*/) override {
        const std::size_t choice = sim::choose(may_drop_ ? 4 : 3);
        if (choice == 0) return false;
        if (choice == 1) {
            work();
            return true;
        }
        sim::thread started([runner = std::move(work), drop = choice == 3]() mutable {
            if (!drop) runner();
            runner = {};
        });
        threads_.push_back(std::move(started));
        return true;
    }

    /// Once the submitters have ended, only one of these threads can start another.
    void join() {
        while (!threads_.empty()) {
            sim::thread oldest = std::move(threads_.front());
            threads_.pop_front();
            oldest.join();
        }
    }

private:
    bool may_drop_;
    std::deque<sim::thread> threads_;
};

/// Counts the tasks that are in it at once.
struct room {
    void visit() {
        sim::check(++inside <= limit, "too many tasks ran at once");
        pause.load();
        --inside;
        ++visits;
    }

    int limit = 1;
    int inside = 0;
    int visits = 0;
    sim::atomic<int> pause = 0;
};

TEST(Deque, EachItemLeavesOnceAsItWrapsAround) {
    explore_well(
        [] {
            detail::frame_deque<int, 2> deque;
            std::array<int, 4> taken = {};
            const auto steal = [&] {
                if (int* item = deque.steal_if([] { return true; })) ++*item;
            };
            sim::thread first([&] { steal(), steal(); });
            sim::thread second(steal);
            const auto fork = [&](int& item, const auto& meanwhile) {
                const bool offered = deque.push(item);
                meanwhile();
                if (!offered || deque.pop()) ++item;
            };
            fork(taken[0], [&] { fork(taken[1], [&] { fork(taken[2], [] {}); }); });
            fork(taken[3], [] {});
            first.join();
            second.join();
            sim::check(taken == std::array{1, 1, 1, 1} && deque.empty());
        },
        {.preemptions = 3});
}

TEST(Forks, NestedForksEachRunOnceBeforeTheirJoin) {
    explore_well([] {
        fork_join_pool pool({.threads = 2});
        const auto pair = [] {
            const auto [a, b] = parallel_invoke([] { return 1; }, [] { return 2; });
            return a + b;
        };
        sim::check(pool.submit([&] { return parallel_invoke(pair, pair); }).get() == std::tuple(3, 3));
    });
}

TEST(Forks, ForkReachesAnIdleWorkerEvenAsThePoolCloses) {
    explore_well([] {
        sim_gate stolen;
        fork_join_pool pool({.threads = 2});
        pool.execute([&] { parallel_invoke([&] { stolen.wait(); }, [&] { stolen.open(); }); });
        pool.close();
    });
}

TEST(Forks, SleepingCallerWakesForItsThiefsFork) {
    explore_well([] {
        sim_gate outer;
        sim_gate inner;
        fork_join_pool pool({.threads = 2});
        const auto stolen = [&] {
            outer.open();
            parallel_invoke([&] { inner.wait(); }, [&] { inner.open(); });
        };
        pool.submit([&] { parallel_invoke([&] { outer.wait(); }, stolen); }).get();
    });
}

TEST(Forks, CloseEndsWhicheverThreadsCouldStart) {
    explore_well(
        [] {
            int runs = 0;
            fork_join_pool pool({.threads = 2, .on_error = [](const error_report&) {}});
            const bool accepted = pool.try_execute([&] { parallel_invoke([&] { ++runs; }, [&] { ++runs; }); });
            pool.close();
            sim::check(runs == (accepted ? 2 : 0));
        },
        {.failing_thread_starts = true});
}

TEST(Runner, StrandRunsItsTasksOneAtATimeAndInOrder) {
    explore_well([] {
        thread_pool pool = fixed_pool(2);
        const strand serial(pool);
        room one;
        bool first_ran = false;
        sim::thread other([&] { serial.execute([&] { one.visit(); }); });
        serial.execute([&] { one.visit(), first_ran = true; });
        serial.execute([&] { one.visit(), sim::check(first_ran); });
        other.join();
        serial.wait_idle();
        sim::check(one.visits == 3 && serial.queued() == 0);
    });
}

TEST(Runner, RefusalCostsNoAcceptedTask) {
    for (const int limit : {1, 2}) {
        explore_well([limit] {
            const auto below = std::make_shared<fickle_backend>(false);
            const limited few(executor::from(below), static_cast<std::size_t>(limit));
            room shared = {.limit = limit};
            int accepted = 0;
            const auto offer = [&] {
                if (few.try_execute([&] { shared.visit(); })) ++accepted;
            };
            sim::thread other(offer);
            offer();
            offer();
            other.join();
            few.wait_idle();
            sim::check(shared.visits == accepted);
            below->join();
        });
    }
}

TEST(Runner, DroppedRunnerLeavesNoFuturePending) {
    explore_well([] {
        const auto below = std::make_shared<fickle_backend>(true);
        const strand serial(executor::from(below));
        const auto offer = [&] {
            if (const auto result = serial.try_submit([] {})) result->wait();
        };
        sim::thread other(offer);
        offer();
        other.join();
        serial.wait_idle();
        below->join();
    });
}

TEST(Runner, ShutdownNowLeavesNoFuturePending) {
    explore_well([] {
        thread_pool pool = fixed_pool(1);
        const strand serial(pool);
        sim::thread closer([&] { pool.shutdown_now(); });
        const std::array results = {serial.try_submit([] {}), serial.try_submit([] {})};
        for (const auto& result : results) {
            if (result) result->wait();
        }
        closer.join();
        serial.wait_idle();
    });
}

TEST(Runner, KeyIsHeldUntilTheReturnedFutureIsReady) {
    explore_well([] {
        const auto below = std::make_shared<fickle_backend>(false);
        const keyed_executor<int> keys(executor::from(below));
        bool finished = false;
        auto made = make_task([&] { finished = true; });
        sim::thread finisher([&] { made.first(); });
        const bool held = keys.try_submit(1, [&] { return std::move(made.second); }).has_value();
        auto next = keys.try_submit(1, [&] { sim::check(finished || !held, "the key was free too early"); });
        try {
            if (next) next->get();
        } catch (const rejected_error&) {
            // The runner for the backlog was refused.
        }
        finisher.join();
        keys.wait_idle();
        below->join();
    });
}

TEST(Runner, KeyThatIsBeingRemovedNeverHasTwoLanes) {
    explore_well(
        [] {
            const keyed_executor<int> keys(inline_executor{});
            room one;
            const auto offer = [&] { keys.execute(1, [&] { one.visit(); }); };
            sim::thread other([&] { offer(), offer(); });
            offer();
            offer();
            other.join();
            sim::check(one.visits == 4);
        },
        {.preemptions = 2});
}

using numbers = blocking_queue<int>;
constexpr std::array<numbers (*)(), 2> tight_queues = {[] { return numbers::bounded(1); }, numbers::handoff};

TEST(BlockingQueue, TwoProducersAndTwoConsumersPassEachItemOnce) {
    for (const auto make : tight_queues) {
        explore_well([make] {
            numbers queue = make();
            int other_got = 0;
            sim::thread first([&] { queue.put(1); });
            sim::thread second([&] { queue.put(2); });
            sim::thread other([&] { other_got = *queue.take(); });
            const int got = *queue.take();
            for (sim::thread* each : {&first, &second, &other}) each->join();
            sim::check(got + other_got == 3 && queue.empty());
        });
    }
}

TEST(BlockingQueue, ConsumerThatGivesUpStrandsNoItem) {
    for (const auto make : tight_queues) {
        explore_well(
            [make] {
                numbers queue = make();
                sim::thread hasty([&] {
                    if (const std::optional<int> item = queue.try_take_for(1ms)) queue.put(*item);
                });
                sim::thread producer([&] { queue.put(1); });
                sim::check(queue.take() == 1);
                hasty.join();
                producer.join();
            },
            {.preemptions = 2});
    }
}

TEST(BlockingQueue, StopRequestEndsAWaitAndLosesNoItem) {
    for (const auto make : tight_queues) {
        explore_well(
            [make] {
                numbers queue = make();
                std::stop_source stop;
                int put = 0;
                sim::thread producer([&] {
                    while (put < 2 && queue.put(1, stop.get_token())) ++put;
                });
                sim::thread stopper([&] { detail::sys::request_stop(stop); });
                const int taken = queue.take(stop.get_token()).value_or(0);
                producer.join();
                stopper.join();
                sim::check(put == taken + static_cast<int>(queue.size()));
            },
            {.preemptions = 2});
    }
}

TEST(BlockingQueue, CloseLosesNoAcceptedItem) {
    for (const auto make : tight_queues) {
        explore_well(
            [make] {
                numbers queue = make();
                int put = 0;
                int taken = 0;
                sim::thread producer([&] {
                    while (put < 2 && queue.put(1)) ++put;
                });
                sim::thread closer([&] { queue.close(); });
                while (queue.take()) ++taken;
                producer.join();
                closer.join();
                sim::check(put == taken);
            },
            {.preemptions = 2});
    }
}

TEST(BlockingQueue, ConsumerMayDestroyItWithItsLastItem) {
    for (const auto make : tight_queues) {
        explore_well(
            [make] {
                auto queue = std::make_unique<numbers>(make());
                sim::thread producer([to = queue.get()] { to->put(1), to->put(2); });
                sim::check(queue->take() == 1 && queue->take() == 2);
                queue.reset();
                producer.join();
            },
            {.preemptions = 3});
    }
}

TEST(BlockingQueue, EitherSideMayDestroyItWhileItsPartnerGivesUp) {
    for (const auto make : tight_queues) {
        explore_well(
            [make] {
                auto queue = std::make_unique<numbers>(make());
                sim::thread producer([to = queue.get()] {
                    if (!to->try_put_for(1, 1ms)) to->put(1);
                });
                sim::check(queue->take() == 1);
                queue.reset();
                producer.join();
            },
            {.preemptions = 3});
    }
    explore_well(
        [] {
            auto queue = std::make_unique<numbers>(numbers::handoff());
            std::stop_source stop;
            sim::thread consumer(
                [from = queue.get(), &stop] { sim::check(from->take(stop.get_token()) || from->take()); });
            detail::sys::request_stop(stop);
            queue->put(1);
            queue.reset();
            consumer.join();
        },
        {.preemptions = 3});
}

}  // namespace
}  // namespace weir::test::executors
