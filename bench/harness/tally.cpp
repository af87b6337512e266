#include "harness/tally.hpp"

#include "harness/sample.hpp"

#include <mutex>
#include <set>
#include <thread>

namespace weir::bench {

namespace {

struct alignas(128) thread_counter {
    thread_counter();
    ~thread_counter();
    std::atomic<std::size_t> count = 0;
};

struct counter_list {
    std::mutex mutex;
    std::set<const thread_counter*> live;
    std::size_t of_ended_threads = 0;
};

// Never destroyed, since a library's threads may end after main().
counter_list& counters() {
    static auto* const list = new counter_list;
    return *list;
}

thread_counter::thread_counter() {
    const std::lock_guard lock(counters().mutex);
    counters().live.insert(this);
}

thread_counter::~thread_counter() {
    const std::lock_guard lock(counters().mutex);
    counters().live.erase(this);
    counters().of_ended_threads += count;
}

}  // namespace

void tally::enrol() {
    thread_local thread_counter counter;
    own_ = &counter.count;
}

std::size_t tally::total() {
    const std::lock_guard lock(counters().mutex);
    std::size_t sum = counters().of_ended_threads;
    for (const thread_counter* counter : counters().live) sum += counter->count.load(std::memory_order_acquire);
    return sum;
}

void tally::await(std::size_t expected) const {
    std::size_t seen = count();
    for (auto deadline = clock::now() + patience; seen < expected && clock::now() < deadline;) {
        std::this_thread::sleep_for(std::chrono::microseconds(50));
        const std::size_t latest = count();
        if (latest != seen) deadline = clock::now() + patience;
        seen = latest;
    }
    check_equal(seen, expected);
}

}  // namespace weir::bench
