#include "pools/contestants.hpp"
#include "pools/patterns.hpp"
#include "pools/queue_pool.hpp"

#include <oneapi/tbb/concurrent_queue.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

namespace weir::bench::pools {

namespace {

/// oneTBB counts the calling thread, so n workers take a limit of n + 1 and an arena with no slot for the caller.
class tbb_arena {
public:
    explicit tbb_arena(const pool_work& work)
        : limit_(tbb::global_control::max_allowed_parallelism, work.workers + 1),
          arena_(static_cast<int>(work.workers), 0) {
        arena_.initialize();
    }

    void execute(const auto& function) { arena_.enqueue(function); }
    void execute(promised_task&& job) { arena_.enqueue(callable_when_const{std::move(job)}); }

private:
    struct callable_when_const {
        mutable promised_task job;
        void operator()() const { job(); }
    };

    tbb::global_control limit_;
    tbb::task_arena arena_;
};

/// An arena has no bound. This is what oneTBB offers for one.
class tbb_bounded_queue {
public:
    explicit tbb_bounded_queue(const pool_work& work) { jobs_.set_capacity(static_cast<long>(work.capacity)); }

    void push(std::function<void()> job) { jobs_.push(std::move(job)); }
    std::function<void()> pop() {
        std::function<void()> job;
        jobs_.pop(job);
        return job;
    }

private:
    tbb::concurrent_bounded_queue<std::function<void()>> jobs_;
};

}  // namespace

void tbb_pool(const pool_work& work, sample& result) {
    if (work.capacity == 0) return measure_pool<tbb_arena>(work, result);
    queue_pool<tbb_bounded_queue> pool(work);
    flow(work, result, [&pool, task = counted_task{work.steps}](std::size_t) { pool.execute(task); });
}

void tbb_run_and_wait(const pool_work& work, sample& result) {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, work.workers + 1);
    tbb::task_group group;
    result.repeat(result.size(), [&group, count = result.size()] {
        std::size_t ran = 0;
        for (std::size_t i = 0; i < count; ++i) {
            group.run([&ran] { ++ran; });
            group.wait();
        }
        check_equal(ran, count);
    });
}

}  // namespace weir::bench::pools
