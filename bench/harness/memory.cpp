#include "harness/memory.hpp"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <new>
#include <stdexcept>
#include <string>

namespace weir::bench {

namespace {

// Outside allocations_during() this line is only read, so it costs the timed rows no contention.
struct alignas(128) {
    std::atomic<bool> counting = false;
    std::atomic<std::size_t> count = 0;
} allocations;

void* counted_allocation(void* memory) {
    if (memory == nullptr) throw std::bad_alloc();
    if (allocations.counting) ++allocations.count;
    return memory;
}

}  // namespace

double resident_bytes() {
    malloc_trim(0);
    std::ifstream rollup("/proc/self/smaps_rollup");
    for (std::string word; rollup >> word;) {
        if (double kibibytes = 0; word == "Anonymous:" && rollup >> kibibytes) return kibibytes * 1024;
    }
    throw std::runtime_error("cannot read the resident memory from /proc/self/smaps_rollup");
}

std::size_t allocations_during(const std::function<void()>& work) {
    allocations.count = 0;
    allocations.counting = true;
    work();
    allocations.counting = false;
    return allocations.count;
}

}  // namespace weir::bench

// The standard library's array and nothrow forms call these.

void* operator new(std::size_t size) {
    return weir::bench::counted_allocation(std::malloc(std::max<std::size_t>(size, 1)));
}

void* operator new(std::size_t size, std::align_val_t alignment) {
    return weir::bench::counted_allocation(memalign(static_cast<std::size_t>(alignment), size));
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
    std::free(memory);
}

[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept {
    std::free(memory);
}

[[gnu::noinline]] void operator delete(void* memory, std::align_val_t) noexcept {
    std::free(memory);
}

[[gnu::noinline]] void operator delete(void* memory, std::size_t, std::align_val_t) noexcept {
    std::free(memory);
}
