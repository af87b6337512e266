#include "lessons.hpp"
#include "observe.hpp"

#include <atomic>
#include <iostream>
#include <mutex>
#include <string>
#include <vector>

namespace tour {
namespace {

/// Tasks that run until they are told to finish, and note the order in which they start.
class long_tasks {
public:
    void run(int number) {
        {
            const std::lock_guard lock(mutex_);
            started_.push_back(number);
        }
        wait_until([&] { return finished_up_to_ >= number; });
    }

    void finish_up_to(int number) { finished_up_to_ = number; }

    std::vector<int> started() const {
        const std::lock_guard lock(mutex_);
        return started_;
    }

private:
    mutable std::mutex mutex_;
    std::vector<int> started_;
    std::atomic<int> finished_up_to_ = 0;
};

}  // namespace

void admission() {
    constexpr int task_count = 8;
    long_tasks tasks;
    weir::thread_pool pool({.core_threads = 2,
                            .max_threads = 4,
                            .queue = weir::queue::bounded(2),
                            .hooks = {.terminated = [&pool] { show("in the terminated hook", pool); }}});

    for (int number = 1; number <= task_count; ++number) {
        const bool accepted = pool.try_execute([&tasks, number] { tasks.run(number); });
        wait_until([&] { return tasks.started().size() == pool.stats().threads; });
        show('#' + std::to_string(number) + (accepted ? " accepted" : " rejected"), pool);
    }

    pool.shutdown();
    show("shutdown()", pool);
    for (const int number : {1, 2}) {
        const std::size_t started = tasks.started().size();
        tasks.finish_up_to(number);
        wait_until([&] { return tasks.started().size() > started; });
    }
    show("#1 and #2 finish", pool);
    (void)pool.shutdown_now();
    show("shutdown_now()", pool);
    tasks.finish_up_to(task_count);
    pool.close();
    show("close() returns", pool);

    std::cout << "  started in the order";
    for (const int number : tasks.started()) std::cout << " #" << number;
    std::cout
        << "\n  A pool grows past core only when its queue is full, and the task that grows it jumps the queue.\n";
}

}  // namespace tour
