// A DLL that owns static executors.
#include <weir/fork_join_pool.hpp>
#include <weir/scheduler.hpp>
#include <weir/thread_pool.hpp>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <thread>

namespace {

using namespace std::chrono_literals;

weir::thread_pool& plugin_pool() {
    static weir::thread_pool pool({.name = "plugin", .core_threads = 2});
    return pool;
}

}  // namespace

/// Returns once a task that never ends is running on each kind of executor, with more queued behind it.
extern "C" __declspec(dllexport) void start_endless_tasks() {
    static const struct announcer {
        ~announcer() { std::fputs("the DLL's statics were destroyed", stderr); }
    } destroyed_last;
    static std::atomic<int> started = 0;
    const auto endless = [] {
        ++started;
        for (;;) std::this_thread::sleep_for(1s);
    };
    static const weir::fork_join_pool forks({.threads = 2});
    static const weir::scheduler timers = weir::scheduled_pool(1);
    static const weir::periodic beat = timers.schedule_at_fixed_rate(0s, 1s, endless);
    forks.execute(endless);
    for (int i = 0; i < 3; ++i) plugin_pool().execute(endless);
    while (started < 4) std::this_thread::sleep_for(1ms);
}

extern "C" __declspec(dllexport) void run_ten_tasks_and_close(std::atomic<int>* ran) {
    for (int i = 0; i < 10; ++i) plugin_pool().submit([ran] { ++*ran; });
    plugin_pool().close();
}
