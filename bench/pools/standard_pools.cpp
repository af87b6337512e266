// The peers that need only the standard library.

#include "pools/allocations.hpp"
#include "pools/contestants.hpp"
#include "pools/mutex_queues.hpp"
#include "pools/patterns.hpp"
#include "pools/queue_pool.hpp"

namespace weir::bench::pools {

namespace {

using mutex_pool_for_tasks = queue_pool<mutex_fifo<plain_task>>;
using mutex_pool_for_results = queue_pool<mutex_fifo<promised_task>>;

struct thread_starter {
    explicit thread_starter(const pool_work&) {}
    void execute(plain_task job) { std::thread(std::move(job)).detach(); }
    auto submit(const auto& function) { return std::async(std::launch::async, function); }
};

}  // namespace

void mutex_pool(const pool_work& work, sample& result) {
    if (work.pattern == pattern::priority) return measure_priorities<queue_pool<mutex_heap>>(work, result);
    if (work.pattern != pattern::handoff) {
        return measure_pool<mutex_pool_for_tasks, mutex_pool_for_results>(work, result);
    }
    queue_pool<mutex_handoff> pool(work);
    flow(work, result, [&pool](std::size_t) { pool.execute(counted_task{}); });
}

void mutex_allocations(const pool_work& work, sample& result) {
    if (work.has_results()) return allocations_per_submit<mutex_pool_for_results>(work, result);
    allocations_per_execute<mutex_pool_for_tasks>(work, result);
}

void thread_per_task(const pool_work& work, sample& result) {
    result.limit_size(1'000);  // they may all be alive at once
    measure_pool<thread_starter>(work, result);
}

}  // namespace weir::bench::pools
