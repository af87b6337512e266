// A plug-in that owns a pool, and leaves work in it.
#include <weir/thread_pool.hpp>

#include <atomic>

extern "C" void queue_ten_tasks(std::atomic<int>* ran) {
    static const weir::thread_pool pool({.name = "plugin", .core_threads = 2});
    for (int i = 0; i < 10; ++i) pool.submit([ran] { ++*ran; });
}
