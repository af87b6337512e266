// What tasks cost in memory. These count allocations and bytes, and never time.
#include "support/allocations.hpp"
#include "support/busy_pool.hpp"
#include "support/eventually.hpp"
#include "support/every_queue.hpp"
#include "support/gate.hpp"
#include "support/process.hpp"
#include "support/sample_tasks.hpp"

#include <weir/thread_pool.hpp>

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <functional>
#include <memory>

namespace weir::test {
namespace {

// A callable of the largest size that is stored in place.
struct four_words {
    std::array<std::uint64_t, 4> words = {};
    void operator()() const {}
};

// A sanitizer makes each task many times slower.
constexpr std::size_t many_tasks = sanitized ? 100'000 : 1'000'000;
constexpr std::size_t kib = 1024;

std::size_t allocations_during(const std::function<void()>& work) {
    const std::size_t before = allocation_count();
    work();
    return allocation_count() - before;
}

TEST(Allocations, NoneForExecuteOnceTheQueueIsWarm) {
    for (const queue& kind : {queue::unbounded(), queue::bounded(100), queue::handoff()}) {
        thread_pool pool({.core_threads = 2, .queue = kind, .on_overload = overload::block});
        const auto bursts = [&] {
            for (int i = 1; i <= 2000; ++i) {
                pool.execute(four_words(), {.label = "labelled"});
                if (i % 100 == 0) pool.wait_idle();
            }
        };
        bursts();
        EXPECT_EQ(allocations_during(bursts), 0U);
    }
}

TEST(Allocations, NoneToFillAPreallocatedQueue) {
    thread_pool pool({.core_threads = 1, .queue = queue::preallocated(3000)});
    for (int round = 0; round < 3; ++round) {
        const gate hold;
        hold.occupy(pool);
        const auto fill_and_drain = [&] {
            for (int i = 0; i < 3000; ++i) pool.execute(four_words());
            hold.open();
            pool.wait_idle();
        };
        EXPECT_EQ(allocations_during(std::ref(fill_and_drain)), 0U);
    }
}

TEST(Allocations, ThoseOfAPreallocationThatFailsAreGivenBack) {
    thread_pool pool({.queue = queue::preallocated(10)});
    const std::size_t before = allocated_bytes();
    const failing_allocation fault(500);
    EXPECT_THROW(pool.reconfigure({.queue_capacity = 1'000'000}), std::bad_alloc);
    EXPECT_LT(allocated_bytes() - before, 1100 * kib);
}

TEST(Allocations, AtMostOneForEachSubmit) {
    const thread_pool pool = single_thread_pool();
    const auto round_trips = [&] {
        for (int i = 0; i < 1000; ++i) pool.submit(four_words()).get();
    };
    round_trips();
    EXPECT_LE(allocations_during(round_trips), 1000U);
}

TEST(Memory, QueuedTaskTakesAtMost80BytesWhichComeBackWhenTheQueueDrains) {
    for (const bool handed_back : {false, true}) {
        busy_pool busy;
        const std::size_t before = allocated_bytes();
        for (std::size_t i = 0; i < many_tasks; ++i) busy.pool.execute(four_words());
        EXPECT_LE(allocated_bytes() - before, 80 * many_tasks);
        if (handed_back) busy.pool.drain_queue();
        busy.finish();
        EXPECT_LE(allocated_bytes(), before + 1536 * kib);
    }
}

class MemoryOfAnyQueue : public queue_test {};

INSTANTIATE_TEST_SUITE_P(, MemoryOfAnyQueue, testing::Values("bounded", "priority", "custom"), queue_name);

// The allowance in these is for recycled blocks, of which the process keeps 8 MiB.
TEST_P(MemoryOfAnyQueue, ComesBackAfterABurstOfFutures) {
    constexpr std::size_t burst = sanitized ? 100'000 : 300'000;
    busy_pool busy({.queue = queue_for(burst)});
    const std::size_t before = allocated_bytes();
    for (std::size_t i = 0; i < burst; ++i) busy.pool.submit(nothing);
    busy.finish();
    EXPECT_LE(allocated_bytes(), before + 10 * kib * kib);
}

TEST_P(MemoryOfAnyQueue, StaysFlatUnderAProducerThatTheWorkersCannotKeepUpWith) {
    const busy_pool busy({.queue = queue_for(100), .on_overload = overload::discard_oldest});
    const std::size_t before = allocated_bytes();
    for (int i = 0; i < 30'000; ++i) busy.pool.submit(nothing);
    EXPECT_LE(allocated_bytes(), before + 256 * kib);
}

TEST_P(MemoryOfAnyQueue, StaysFlatWhenTasksAreRemovedBehindOneThatWaits) {
    busy_pool busy({.queue = queue_for(100'000)});
    busy.offer({1});
    const std::size_t before = allocated_bytes();
    for (int i = 0; i < 30'000; ++i) ASSERT_TRUE(busy.pool.remove(busy.pool.submit(nothing).handle()));
    EXPECT_LE(allocated_bytes(), before + 256 * kib);
}

TEST(MemoryOfAPriorityQueue, FollowsTheTasksThatAreLeftWhenMostAreRemoved) {
    constexpr std::size_t left = 1000;
    busy_pool busy({.queue = queue::priority()});
    std::vector<future<void>> passing(55);
    const std::size_t before = allocated_bytes();
    for (std::size_t i = 0; i < left; ++i) {
        busy.pool.execute(nothing);
        for (future<void>& each : passing) each = busy.pool.submit(nothing);
        for (const future<void>& each : passing) ASSERT_TRUE(busy.pool.remove(each.handle()));
    }
    EXPECT_LE(allocated_bytes(), before + left * kib);
}

TEST_P(MemoryOfAnyQueue, StaysFlatWhenALongTaskRunsItsSubtasksInPlace) {
    const thread_pool pool({.core_threads = 1, .queue = queue_for(100)});
    const std::function<void()> parent = [&] {
        pool.execute(nothing);
        const std::size_t before = allocated_bytes();
        for (int i = 0; i < 30'000; ++i) pool.submit(nothing).get();
        EXPECT_LE(allocated_bytes(), before + 256 * kib);
    };
    pool.submit(parent).get();
}

TEST(Memory, AndTheLogStayFlatWhileTasksAreRejectedWithTimingsOn) {
    const busy_pool busy({.queue = queue::bounded(1), .measure_timings = true});
    busy.offer({1});
    const std::size_t before = allocated_bytes();
    for (std::size_t i = 0; i < many_tasks; ++i) {
        if (i % 1000 == 0) {
            ASSERT_THROW(busy.pool.execute(nothing), rejected_error);
        } else {
            ASSERT_FALSE(busy.pool.try_execute(nothing));
        }
    }
    EXPECT_EQ(allocated_bytes(), before);
    EXPECT_EQ(busy.errors.size(), 0U);
}

TEST(Memory, StaysFlatWhileOnePoolsWorkersComeAndGo) {
    thread_pool pool({.core_threads = 1, .on_error = [](const error_report&) {}, .replace_worker_on_error = true});
    const auto replace_workers = [&](int count) {
        for (int i = 0; i < count; ++i) {
            pool.execute(boom);
            pool.wait_idle();
        }
    };
    replace_workers(10);
    const std::size_t before = allocated_bytes();
    replace_workers(300);
    EXPECT_TRUE(eventually([&] { return allocated_bytes() <= before + 24 * kib; }));
}

}  // namespace
}  // namespace weir::test
