// Whichever allocation fails, the caller gets the right result or std::bad_alloc, and no callable is left behind.
#include <weir/weir.hpp>

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <new>
#include <vector>

#include "compose/fixtures.hpp"
#include "support/allocations.hpp"

namespace weir::test {
namespace {

/// Holds every block that weir has kept for reuse, so that each new one comes from `operator new`.
class spare_blocks {
public:
    spare_blocks() {
        for (std::size_t size = 32; size <= 512; size += 32) {
            for (bool recycled = true; recycled;) {
                const std::size_t before = allocation_count();
                void* block = detail::sys::allocate_block(size);
                recycled = allocation_count() == before;
                held_.emplace_back(block, size);
            }
        }
    }
    spare_blocks(const spare_blocks&) = delete;
    spare_blocks& operator=(const spare_blocks&) = delete;
    ~spare_blocks() {
        for (const auto& [block, size] : held_) detail::sys::free_block(block, size);
    }

private:
    std::vector<std::pair<void*, std::size_t>> held_;
};

/// Gives 1, and can be counted.
struct counted_one {
    int operator()() const { return *one; }
    int operator()(int value) const { return value + *one; }
    std::shared_ptr<int> one;
};

using operation = std::function<int(manual_executor&, const counted_one&)>;

void expect_result_or_bad_alloc(int expected, const operation& attempt) {
    static const task_local<int> request;
    const auto scope = request.set(1);  // which gives every task one more allocation
    const counted_one call{std::make_shared<int>(1)};
    std::size_t failures = 0;
    for (std::size_t nth = 1; nth == failures + 1; ++nth) {
        int result = expected;
        {
            manual_executor manual;
            const spare_blocks out_of_use;
            const failing_allocation fault(nth);
            try {
                result = attempt(manual, call);
            } catch (const std::bad_alloc&) {
                EXPECT_TRUE(fault.happened());
            }
            if (fault.happened()) ++failures;
        }
        EXPECT_EQ(result, expected) << "allocation " << nth;
        EXPECT_EQ(call.one.use_count(), 1) << "allocation " << nth;
    }
    EXPECT_GT(failures, 2U);
}

int finish(manual_executor& manual, future<int> result) {
    manual.run_all();
    return result.get_for({});
}

TEST(FailingAllocation, Continuations) {
    expect_result_or_bad_alloc(3, [](manual_executor& manual, const counted_one& call) {
        return finish(manual, manual.submit(call).then(manual, call).share().then(manual, call, {.priority = 1}));
    });
}

TEST(FailingAllocation, WhenAllAndWhenAny) {
    expect_result_or_bad_alloc(2, [](manual_executor& manual, const counted_one& call) {
        std::vector<future<int>> both;
        both.push_back(manual.submit(call));
        both.push_back(manual.submit(call));
        auto all = when_all(std::move(both));
        auto any = when_any(manual.submit(call), manual.submit(call));
        manual.run_all();
        return all.get_for({}).back() + any.get_for({}).value;
    });
}

future<int> twice_elsewhere(executor on, counted_one call) {  // NOLINT(performance-unnecessary-value-param)
    co_await resume_on(on);
    const shared_future<int> shared = on.submit(call).share();
    const int first = co_await shared;
    co_return first + co_await on.submit(call);
}

TEST(FailingAllocation, Coroutines) {
    expect_result_or_bad_alloc(2, [](manual_executor& manual, const counted_one& call) {
        return finish(manual, twice_elsewhere(manual, call));
    });
}

TEST(FailingAllocation, Batches) {
    expect_result_or_bad_alloc(3, [](manual_executor& manual, const counted_one& call) {
        const std::vector two(2, call);
        completion_queue<int> done(manual);
        done.submit(call);
        manual.run_all();
        return done.take().get() + invoke_all(inline_executor(), two).back().get() + invoke_any(inline_executor(), two);
    });
}

TEST(FailingAllocation, GroupRunsEveryTaskThatItAccepted) {
    expect_result_or_bad_alloc(0, [](manual_executor& manual, const counted_one& call) {
        int unrun = 0;
        task_group group(manual);
        for (int attempt = 0; attempt < 3; ++attempt) {
            try {
                group.spawn([&unrun, call] { unrun -= call(); }, {.priority = 1});
                ++unrun;
            } catch (const std::bad_alloc&) {
            }
        }
        group.wait();
        return unrun;
    });
}

TEST(FailingAllocation, Algorithms) {
    expect_result_or_bad_alloc(15, [](manual_executor& manual, const counted_one& call) {
        int sum = parallel_reduce(manual, 0, 3, 0, call, std::plus());
        for (const int each : ordered_map(manual, std::vector{1, 2, 3}, call)) sum += each;
        return sum;
    });
}

}  // namespace
}  // namespace weir::test
