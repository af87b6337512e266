// Allocations and thread starts that fail: the caller gets the error, nothing accepted is lost, and work goes on.
#include <weir/blocking_queue.hpp>

#include "executors/rig.hpp"
#include "support/allocations.hpp"
#include "support/flaky_factory.hpp"
#include "support/gate.hpp"
#include "support/thrown.hpp"

#include <array>
#include <atomic>
#include <new>

namespace weir::test {
namespace {

class FaultyExecutor : public testing::TestWithParam<rig_kind> {
protected:
    error_log errors;
    flaky_factory threads;
};

INSTANTIATE_TEST_SUITE_P(, FaultyExecutor, rigs_with(pooled), rig_name);

/// Whether `action` got through, or else failed for want of memory or of a thread.
bool gets_through(const std::function<void()>& action) {
    try {
        action();
        return true;
    } catch (const std::bad_alloc&) {
        return false;
    } catch (const rejected_error& error) {
        EXPECT_EQ(error.reason(), reject_reason::no_thread);
        return false;
    }
}

TEST_P(FaultyExecutor, EachFailedAllocationOfASubmitterLosesNoAcceptedTask) {
    for (std::size_t nth = 1;; ++nth) {
        std::atomic<int> runs = 0;
        int accepted = 0;
        rig tested;
        const std::function<void()> make = [&] { tested = GetParam().make(errors, {}); };
        // The capture is too large for a recycled block, so each task allocates.
        const auto count = [&runs, large = std::array<char, 300>{1}] { runs += large[0]; };
        const std::function<void()> submit = [&] { static_cast<void>(tested.handle.submit(count)); };
        {
            const failing_allocation fault(nth);
            if (!gets_through(make)) continue;
            for (int i = 0; i < 3; ++i) accepted += gets_through(submit) ? 1 : 0;
            if (!fault.happened()) nth = 0;
        }
        submit();
        tested.settle();
        ASSERT_EQ(runs, accepted + 1) << "allocation " << nth;
        if (nth == 0) break;
    }
}

TEST_P(FaultyExecutor, WorkersWithNoMemoryStillFinishTheBacklogAndItsForks) {
    const rig tested = GetParam().make(errors, {});
    std::atomic<int> runs = 0;
    const gate hold;
    hold.occupy(tested.handle);
    for (int i = 0; i < 600; ++i) tested.handle.execute([&] { parallel_invoke([&] { ++runs; }, [&] { ++runs; }); });
    const failing_allocation fault(1, true, allocating::other_threads);
    hold.open();
    tested.settle();
    EXPECT_EQ(runs, 1200);
}

TEST_P(FaultyExecutor, WithNoThreadATaskIsRejectedAndALaterOneRuns) {
    const rig tested = GetParam().make(errors, threads.factory());
    threads.refuse();
    EXPECT_EQ(rejection_of([&] { tested.handle.execute([] { ADD_FAILURE(); }); }), reject_reason::no_thread);
    threads.allow();
    EXPECT_EQ(tested.handle.submit([] { return 7; }).get(), 7);
}

TEST_P(FaultyExecutor, OneThreadIsEnoughForEveryTaskAndFork) {
    std::atomic<int> runs = 0;
    threads.refuse(1);
    {
        const rig tested = GetParam().make(errors, threads.factory());
        for (int i = 0; i < 10; ++i) tested.handle.execute([&] { parallel_invoke([&] { ++runs; }, [&] { ++runs; }); });
    }
    EXPECT_EQ(runs, 20);
}

TEST(FaultyAdapter, BacklogThatCannotGrowLeavesTheTaskWithTheCaller) {
    manual_executor below;
    const strand serial(below);
    auto [work, result] = make_task([] { return 7; });
    {
        const failing_allocation fault(1);
        EXPECT_THROW(static_cast<void>(serial.try_execute(work)), std::bad_alloc);
    }
    EXPECT_TRUE(serial.try_execute(work));
    below.run_all();
    EXPECT_EQ(result.get(), 7);
}

TEST(FaultyQueue, EachFailedAllocationLosesNoItem) {
    using queue = blocking_queue<std::array<int, 300>>;
    for (queue (*make)() : {queue::unbounded, +[] { return queue::priority(std::greater<>()); }}) {
        for (std::size_t nth = 1, faults = 1; faults > 0; ++nth) {
            queue items = make();
            std::array<int, 10> seen = {};
            int put = 0;
            std::size_t taken = 0;
            const std::function<void()> pass_all = [&] {
                for (; put < 10; ++put) items.put({put});
                while (!items.empty()) {
                    for (const auto& item : items.drain()) seen.at(taken++) = item[0];
                }
            };
            const failing_allocation fault(nth);
            if (!gets_through(pass_all)) pass_all();
            faults = fault.happened() ? 1 : 0;
            ASSERT_EQ(seen, (std::array{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}));
        }
    }
}

}  // namespace
}  // namespace weir::test
