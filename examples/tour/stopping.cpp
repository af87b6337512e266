#include "lessons.hpp"
#include "observe.hpp"

#include <atomic>
#include <chrono>
#include <iostream>
#include <latch>
#include <vector>

namespace tour {
namespace {

using namespace std::chrono_literals;

/// `shut_down` returns the tasks that the pool handed back.
void shut_down_a_busy_pool(const char* name,
                           const std::function<std::vector<weir::task>(weir::thread_pool&)>& shut_down) {
    std::latch sleeping(1);
    std::atomic<bool> may_wake = false;
    int finished = 0, stopped = 0;
    weir::thread_pool pool = weir::single_thread_pool();

    pool.execute([&] {
        sleeping.count_down();
        bool slept = true;
        while (slept && !may_wake) slept = weir::this_task::sleep_for(100ms);
        ++(weir::this_task::stop_requested() ? stopped : finished);
    });
    for (int queued = 0; queued < 5; ++queued) pool.execute([&] { ++finished; });
    sleeping.wait();
    show("before", pool);

    const std::vector<weir::task> handed_back = shut_down(pool);
    may_wake = true;
    pool.close();
    std::cout << "  " << name << ": " << finished << " ran to the end, " << stopped << " stopped early, "
              << handed_back.size() << " handed back\n";
}

void a_busy_loop_outlives_shutdown_now() {
    std::latch looping(1);
    std::atomic<bool> done = false;
    weir::thread_pool pool = weir::single_thread_pool();
    pool.execute([&] {
        looping.count_down();
        while (!done) {
        }
    });
    looping.wait();

    (void)pool.shutdown_now();
    (void)pool.await_termination(100ms);
    show("100 ms after shutdown_now()", pool);
    done = true;
    pool.close();
    show("the loop ends", pool);
}

void caller_runs_drops_after_shutdown() {
    int ran = 0, reported = 0;
    weir::thread_pool pool({
        .on_overload = weir::overload::caller_runs,
        .on_error =
            [&](const weir::error_report& report) {
                if (report.kind == weir::error_kind::task_dropped) ++reported;
            },
    });
    pool.shutdown();
    for (int task = 0; task < 100; ++task) pool.execute([&] { ++ran; });

    const weir::pool_stats stats = pool.stats();
    std::cout << "  " << stats.submitted << " offered after shutdown: " << ran << " ran, " << stats.dropped
              << " counted as dropped, " << reported << " reported\n";
}

}  // namespace

void two_shutdowns() {
    shut_down_a_busy_pool("shutdown()", [](weir::thread_pool& pool) {
        pool.shutdown();
        return std::vector<weir::task>();
    });
    shut_down_a_busy_pool("shutdown_now()", [](weir::thread_pool& pool) { return pool.shutdown_now(); });
}

void after_shutdown() {
    a_busy_loop_outlives_shutdown_now();
    caller_runs_drops_after_shutdown();
}

}  // namespace tour
