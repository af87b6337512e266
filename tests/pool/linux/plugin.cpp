// A plug-in that owns pools, and leaves work in them.
#include <weir/fork_join_pool.hpp>
#include <weir/strand.hpp>
#include <weir/thread_pool.hpp>

#include <atomic>

extern "C" void queue_ten_tasks(std::atomic<int>* ran) {
    static const weir::thread_pool pool({.name = "plugin", .core_threads = 2});
    static const weir::fork_join_pool forks({.name = "plugin-forks", .threads = 2});
    static const weir::strand serial(pool);
    const auto count = [ran] { ++*ran; };
    for (int i = 0; i < 6; ++i) pool.submit(count);
    for (int i = 0; i < 2; ++i) serial.submit(count);
    forks.submit([count] { weir::parallel_invoke(count, count); });
}
