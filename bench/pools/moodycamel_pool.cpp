#include "pools/contestants.hpp"
#include "pools/patterns.hpp"
#include "pools/queue_pool.hpp"

#include <concurrentqueue/blockingconcurrentqueue.h>

#include <optional>

namespace weir::bench::pools {

namespace {

/// The queue has no exact bound and never waits for room, so a bound is the library's own semaphore in front of it.
template <class Job>
class moodycamel_queue {
public:
    explicit moodycamel_queue(const pool_work& work) {
        if (work.capacity != 0) room_.emplace(static_cast<long>(work.capacity));
    }

    void push(Job job) {
        if (room_) room_->wait();
        if (!jobs_.enqueue(std::move(job))) throw std::bad_alloc();
    }

    Job pop() {
        // The library advises tokens for speed. A worker serves one queue for life; a submitter may be any thread.
        thread_local moodycamel::ConsumerToken token(jobs_);
        Job job;
        jobs_.wait_dequeue(token, job);
        if (room_) room_->signal();
        return job;
    }

private:
    moodycamel::BlockingConcurrentQueue<Job> jobs_;
    std::optional<moodycamel::LightweightSemaphore> room_;
};

}  // namespace

void moodycamel_pool(const pool_work& work, sample& result) {
    using for_tasks = queue_pool<moodycamel_queue<std::function<void()>>>;
    measure_pool<for_tasks, queue_pool<moodycamel_queue<promised_task>>>(work, result);
}

}  // namespace weir::bench::pools
