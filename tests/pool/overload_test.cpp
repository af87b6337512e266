#include "support/busy_pool.hpp"
#include "support/capture_probe.hpp"
#include "support/eventually.hpp"
#include "support/every_queue.hpp"
#include "support/gate.hpp"
#include "support/pool_views.hpp"
#include "support/sample_tasks.hpp"
#include "support/thrown.hpp"

#include <weir/thread_pool.hpp>

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

namespace weir::test {
namespace {

using namespace std::chrono_literals;

// One held worker, and tasks 1 and 2 in a queue that has room for no more.
struct full_pool : busy_pool {
    explicit full_pool(const overload& policy)
        : busy_pool({.name = "orders", .queue = queue::bounded(2), .on_overload = policy}), oldest(submit(1)) {
        offer({2});
    }

    future<void> oldest;
};

// A thread that submits one task, and so may block.
class blocked_caller {
public:
    blocked_caller(busy_pool& busy, int number) {
        const std::uint64_t before = busy.pool.stats().submitted;
        thread_ = std::jthread([this, &busy, number] { refusal_ = rejection_of([&] { busy.offer({number}); }); });
        EXPECT_TRUE(eventually([&] { return busy.pool.stats().submitted > before; }));
    }

    std::optional<reject_reason> refusal() {
        thread_.join();
        return refusal_;
    }

private:
    std::optional<reject_reason> refusal_;
    std::jthread thread_;
};

TEST(Overload, RejectionNamesThePoolAndCarriesItsCounters) {
    full_pool full(overload::reject);
    const capture_probe probe;
    const auto error = thrown_by<rejected_error>([&] { full.pool.execute([token = probe.token()] {}); });
    ASSERT_TRUE(error);
    EXPECT_EQ(error->reason(), reject_reason::saturated);
    EXPECT_EQ(error->pool_name(), "orders");
    EXPECT_EQ(error->stats().queued, 2U);
    EXPECT_EQ(counters(error->stats()), "submitted 4, rejected 1");
    EXPECT_EQ(probe.alive(), 0);
    EXPECT_EQ(full.finish(), (std::vector{1, 2}));
    EXPECT_EQ(full.errors.size(), 0U);
}

TEST(Overload, CallerRunsTheTaskItselfWithoutHooks) {
    std::atomic<int> hooked = 0;
    busy_pool busy({.queue = queue::handoff(),
                    .on_overload = overload::caller_runs,
                    .hooks = {.before_task = [&](const task_info&) { ++hooked; }}});
    EXPECT_EQ(busy.pool.submit(running_thread).get_for(0s), std::this_thread::get_id());
    EXPECT_EQ(hooked, 1);
    EXPECT_EQ(counters(busy.pool), "submitted 2, ran_on_caller 1");
}

TEST(Overload, ExceptionOfATaskRunByTheCallerGoesWhereAWorkersWould) {
    full_pool full(overload::caller_runs);
    EXPECT_NO_THROW(full.pool.execute(boom));
    EXPECT_EQ(full.errors.count(error_kind::task_failed), 1U);
    EXPECT_THROW(full.pool.submit(boom).get(), std::runtime_error);
    full.pool.submit(boom);
    EXPECT_EQ(full.errors.count(error_kind::unread_failure), 1U);
    EXPECT_EQ(counters(full.pool), "submitted 6, ran_on_caller 3");
}

TEST(Overload, DiscardDropsTheNewTaskAndCancelsItsFuture) {
    full_pool full(overload::discard);
    EXPECT_EQ(cancellation_of(full.submit(3)), cancel_reason::discarded);
    EXPECT_EQ(full.finish(), (std::vector{1, 2}));
    EXPECT_EQ(counters(full.pool), "submitted 4, completed 3, dropped 1");
    EXPECT_EQ(full.errors.size(), 0U);
}

TEST(Overload, DiscardOldestWakesWhoeverWaitsForTheOldest) {
    full_pool full(overload::discard_oldest);
    std::jthread waiter([&] { EXPECT_EQ(cancellation_of(full.oldest), cancel_reason::discarded); });
    std::this_thread::sleep_for(a_moment);
    full.offer({3});
    waiter.join();
    EXPECT_EQ(full.finish(), (std::vector{2, 3}));
    EXPECT_EQ(counters(full.pool), "submitted 4, completed 3, dropped 1");
}

TEST(Overload, DiscardOldestDropsTheNewTaskOnAHandOff) {
    const busy_pool busy({.queue = queue::handoff(), .on_overload = overload::discard_oldest});
    EXPECT_EQ(cancellation_of(busy.submit(1)), cancel_reason::discarded);
    EXPECT_EQ(counters(busy.pool), "submitted 2, dropped 1");
}

TEST(Overload, DiscardOldestDropsTheLeastUrgentOfAPriorityQueue) {
    busy_pool busy({.queue = queue::priority(3), .on_overload = overload::discard_oldest});
    busy.submit(1, {.priority = 9});
    busy.submit(2, {.priority = 1});
    busy.submit(3, {.priority = 1});
    busy.submit(4, {.priority = 5});
    EXPECT_EQ(cancellation_of(busy.submit(5, {.priority = 0})), cancel_reason::discarded);
    EXPECT_EQ(busy.finish(), (std::vector{1, 4, 3}));
}

TEST(Overload, DiscardOldestDropsOneForEachNewTaskEvenOverALoweredBound) {
    full_pool full(overload::discard_oldest);
    full.pool.reconfigure({.queue_capacity = 1});
    full.offer({3});
    EXPECT_EQ(full.finish(), (std::vector{2, 3}));
}

TEST(Overload, CustomHandlerGetsTheTaskAndTheError) {
    std::vector<task> spilled;
    std::vector<reject_reason> reasons;
    full_pool full(overload::custom([&](task work, const rejected_error& error) {
        spilled.push_back(std::move(work));
        reasons.push_back(error.reason());
    }));
    future<int> result = full.pool.submit(seven);
    full.pool.shutdown();
    full.offer({3});
    EXPECT_EQ(reasons, (std::vector{reject_reason::saturated, reject_reason::shut_down}));
    for (task& work : spilled) work();
    EXPECT_EQ(result.get(), 7);
    EXPECT_EQ(counters(full.pool), "submitted 5, rejected 2");
}

TEST(Overload, CustomHandlersExceptionGoesToTheSubmitter) {
    full_pool full(overload::custom([](task, const rejected_error&) { boom(); }));
    EXPECT_EQ(message_thrown_by<std::runtime_error>([&] { full.offer({3}); }), "boom");
    EXPECT_EQ(full.finish(), (std::vector{1, 2}));
}

TEST(Overload, CustomHandlerMayReplaceItselfWhileItRuns) {
    thread_pool* pool = nullptr;
    full_pool full(overload::custom([&pool, value = std::make_shared<int>(5)](task work, const rejected_error&) {
        pool->reconfigure({.on_overload = overload::caller_runs});
        pool->execute(std::move(work));
        EXPECT_EQ(*value, 5);
    }));
    pool = &full.pool;
    full.offer({3});
    EXPECT_EQ(full.finish(), (std::vector{3, 1, 2}));
}

TEST(Overload, AfterShutdownRejectAndBlockThrow) {
    for (const overload& policy : {overload::reject, overload::block, overload::block_for(1h)}) {
        full_pool full(policy);
        full.pool.shutdown();
        EXPECT_EQ(rejection_of([&] { full.submit(3); }), reject_reason::shut_down);
        EXPECT_EQ(full.finish(), (std::vector{1, 2}));
        EXPECT_EQ(counters(full.pool), "submitted 4, completed 3, rejected 1");
    }
}

TEST(Overload, AfterShutdownTheOthersDropTheNewTaskAndSaySo) {
    for (const overload& policy : {overload::caller_runs, overload::discard, overload::discard_oldest}) {
        full_pool full(policy);
        full.pool.shutdown();
        EXPECT_EQ(cancellation_of(full.submit(3, {.label = "late"})), cancel_reason::shut_down);
        EXPECT_EQ(full.finish(), (std::vector{1, 2}));
        EXPECT_EQ(counters(full.pool), "submitted 4, completed 3, dropped 1");
        ASSERT_EQ(full.errors.count(error_kind::task_dropped), 1U);
        EXPECT_STREQ(full.errors.reports()[0].label, "late");
    }
}

TEST(Block, CallerWaitsUntilAWorkerMakesRoom) {
    for (const overload& policy : {overload::block, overload::block_for(std::chrono::hours::max())}) {
        full_pool full(policy);
        blocked_caller caller(full, 3);
        std::this_thread::sleep_for(a_moment);
        EXPECT_EQ(threads_and_queued(full.pool), "1/2");
        full.hold.open();
        EXPECT_EQ(caller.refusal(), std::nullopt);
        EXPECT_EQ(full.finish(), (std::vector{1, 2, 3}));
        EXPECT_EQ(counters(full.pool), "submitted 4, completed 4");
    }
}

TEST(Block, OneFreePlaceIsEnoughThoughTheWorkerThenStalls) {
    busy_pool busy({.queue = queue::bounded(8), .on_overload = overload::block});
    const gate stall;
    for (int i = 0; i < 8; ++i) busy.pool.execute(stall.blocker());
    blocked_caller caller(busy, 1);
    std::this_thread::sleep_for(a_moment);
    busy.hold.open();
    EXPECT_EQ(caller.refusal(), std::nullopt);
    EXPECT_EQ(threads_and_queued(busy.pool), "1/8");
}

TEST(Block, EveryOtherWayOfMakingRoomAdmitsTheCaller) {
    const std::vector<void (*)(full_pool&)> ways = {
        [](full_pool& full) { full.pool.remove(full.oldest.handle()); },
        [](full_pool& full) { full.pool.drain_queue(); },
        [](full_pool& full) { full.pool.reconfigure({.queue_capacity = 3}); },
        [](full_pool& full) { full.pool.reconfigure({.max_threads = 2}); },
        [](full_pool& full) {
            full.oldest.cancel();
            full.pool.purge_cancelled();
        },
    };
    for (const auto make_room : ways) {
        full_pool full(overload::block_for(patience));
        blocked_caller caller(full, 3);
        std::this_thread::sleep_for(a_moment);
        const auto start = std::chrono::steady_clock::now();
        make_room(full);
        EXPECT_EQ(caller.refusal(), std::nullopt);
        EXPECT_TRUE(std::chrono::steady_clock::now() - start < patience - 1s) << "only the timeout woke it";
    }
}

TEST(Block, ShutdownWakesAndRejectsEveryBlockedCaller) {
    for (const bool now : {false, true}) {
        full_pool full(overload::block);
        blocked_caller first(full, 3);
        blocked_caller second(full, 4);
        std::this_thread::sleep_for(a_moment);
        now ? static_cast<void>(full.pool.shutdown_now()) : full.pool.shutdown();
        EXPECT_EQ(first.refusal(), reject_reason::shut_down);
        EXPECT_EQ(second.refusal(), reject_reason::shut_down);
        EXPECT_EQ(counters(full.pool), "submitted 5, rejected 2");
    }
}

struct counts_refusals : oldest_first {
    explicit counts_refusals(std::atomic<int>& refusals) : oldest_first(1), refusals(&refusals) {}
    bool try_push(task& work, const task_options& options) override {
        const bool accepted = oldest_first::try_push(work, options);
        if (!accepted) ++*refusals;
        return accepted;
    }
    std::atomic<int>* refusals;
};

TEST(Block, CallerKeepsWaitingWhenThePolicyChanges) {
    std::atomic<int> refusals = 0;
    busy_pool busy({.queue = queue::custom([&] { return std::make_unique<counts_refusals>(refusals); }),
                    .on_overload = overload::block});
    busy.offer({1});
    blocked_caller caller(busy, 2);
    EXPECT_TRUE(eventually([&] { return refusals >= 2; })) << "the policy asks a custom queue again before it sleeps";
    busy.pool.reconfigure({.on_overload = overload::reject});
    std::this_thread::sleep_for(a_moment);
    busy.hold.open();
    EXPECT_EQ(caller.refusal(), std::nullopt);
}

TEST(Block, ForATimeRejectsNoSoonerThanThat) {
    for (const duration timeout : {duration(5ms), duration(0s), duration(std::chrono::hours::min())}) {
        full_pool full(overload::block_for(timeout));
        const auto start = std::chrono::steady_clock::now();
        EXPECT_EQ(rejection_of([&] { full.offer({3}); }), reject_reason::saturated);
        EXPECT_GE(duration(std::chrono::steady_clock::now() - start).count(), timeout.count());
        EXPECT_EQ(counters(full.pool), "submitted 4, rejected 1");
    }
}

TEST(Block, OwnWorkerRunsTheTaskInsteadOfBlocking) {
    busy_pool busy({.core_threads = 0, .queue = queue::bounded(1), .on_overload = overload::block});
    busy.pool.execute([&] { busy.offer({1, 2}); });
    EXPECT_EQ(busy.finish(), (std::vector{2, 1}));
    EXPECT_EQ(counters(busy.pool), "submitted 3, completed 2, ran_on_caller 1");
}

TEST(Block, WorkerOfAnotherPoolBlocksLikeAnyCaller) {
    full_pool full(overload::block_for(1ms));
    const thread_pool other = single_thread_pool();
    EXPECT_THROW(other.submit(std::function<void()>([&] { full.offer({3}); })).get(), rejected_error);
}

}  // namespace
}  // namespace weir::test
