#include "lessons.hpp"
#include "observe.hpp"

#include <atomic>
#include <chrono>
#include <iostream>
#include <latch>
#include <thread>

namespace tour {
namespace {

// The tasks hold still until the row is printed, so that it does not depend on the machine's load.
void time_ten_tasks(std::string_view event, weir::thread_pool& pool) {
    std::latch shown(1);
    std::atomic<std::size_t> started = 0;
    for (int task = 0; task < 10; ++task) {
        pool.execute([&] {
            ++started;
            shown.wait();
            std::this_thread::sleep_for(std::chrono::milliseconds(100));
        });
    }
    wait_until([&] { return started == pool.stats().threads; });
    show(event, pool);

    const auto start = std::chrono::steady_clock::now();
    shown.count_down();
    pool.wait_idle();
    std::cout << "  took " << (std::chrono::steady_clock::now() - start) / std::chrono::milliseconds(1) << " ms\n";
}

weir::thread_pool from_zero_to_ten(weir::growth growth) {
    return weir::thread_pool({
        .name = "elastic",
        .core_threads = 0,
        .max_threads = 10,
        .growth = growth,
        .on_error = [](const weir::error_report& report) { std::cout << "  on_error: " << report.message << '\n'; },
    });
}

}  // namespace

void unbounded_queue() {
    weir::thread_pool like_java = from_zero_to_ten(weir::growth::queue_first);
    time_ten_tasks("queue_first", like_java);
    weir::thread_pool eager = from_zero_to_ten(weir::growth::threads_first);
    time_ten_tasks("threads_first", eager);
}

void core_timeout() {
    std::latch shown(1);
    weir::thread_pool pool(
        {.core_threads = 10, .keep_alive = std::chrono::milliseconds(50), .allow_core_timeout = true});
    time_ten_tasks("ten tasks", pool);

    wait_until([&] { return pool.stats().threads == 0; });
    show("left idle", pool);

    pool.execute([&] { shown.wait(); });
    show("one more task", pool);
    shown.count_down();
}

}  // namespace tour
