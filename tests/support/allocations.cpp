#include "support/allocations.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <new>

namespace weir::test {
namespace {

// All relaxed: a stronger order would add edges between threads, and hide races from ThreadSanitizer.
constexpr auto unordered = std::memory_order_relaxed;

std::atomic<std::size_t> allocations_made = 0;
std::atomic<std::size_t> bytes_in_use = 0;

std::atomic<bool> fault_armed = false;
std::atomic<bool> fault_lasts = false;
std::atomic<allocating> fault_target = allocating::this_thread;
std::atomic<std::ptrdiff_t> allocations_until_fault = 0;
thread_local bool armed_the_fault = false;

bool should_fail() noexcept {
    // Acquire pairs with the release that arms the fault, and is reached only while one is armed.
    if (!fault_armed.load(unordered) || !fault_armed.load(std::memory_order_acquire)) return false;
    if (armed_the_fault != (fault_target.load(unordered) == allocating::this_thread)) return false;
    const std::ptrdiff_t left = allocations_until_fault.fetch_sub(1, unordered) - 1;
    return left == 0 || (left < 0 && fault_lasts.load(unordered));
}

// Kept just before each allocation, since not every form of `operator delete` is told the size.
struct allocation_header {
    void* start;
    std::size_t size;
};

void* try_allocate(std::size_t size, std::align_val_t wanted = {}) noexcept {
    if (should_fail()) return nullptr;
    const std::size_t alignment = std::max(static_cast<std::size_t>(wanted), sizeof(allocation_header));
    allocation_header header = {nullptr, size};
#ifdef _WIN32
    header.start = _aligned_malloc(alignment + size, alignment);
    if (header.start == nullptr) return nullptr;
#else
    if (posix_memalign(&header.start, alignment, alignment + size) != 0) return nullptr;
#endif
    char* memory = static_cast<char*>(header.start) + alignment;
    std::memcpy(memory - sizeof header, &header, sizeof header);
    allocations_made.fetch_add(1, unordered);
    bytes_in_use.fetch_add(size, unordered);
    return memory;
}

void* allocate_or_throw(std::size_t size, std::align_val_t alignment = {}) {
    if (void* memory = try_allocate(size, alignment)) return memory;
    throw std::bad_alloc();
}

// Not inlined, or g++ sees a read before the start of the caller's object.
[[gnu::noinline]] void give_back(void* memory) noexcept {
    if (memory == nullptr) return;
    allocation_header header = {};
    std::memcpy(&header, static_cast<char*>(memory) - sizeof header, sizeof header);
    bytes_in_use.fetch_sub(header.size, unordered);
#ifdef _WIN32
    _aligned_free(header.start);
#else
    std::free(header.start);
#endif
}

}  // namespace

std::size_t allocation_count() noexcept {
    return allocations_made.load(unordered);
}

std::size_t allocated_bytes() noexcept {
    return bytes_in_use.load(unordered);
}

failing_allocation::failing_allocation(std::size_t nth, bool and_later, allocating who) noexcept {
    armed_the_fault = true;
    fault_lasts.store(and_later, unordered);
    fault_target.store(who, unordered);
    allocations_until_fault.store(static_cast<std::ptrdiff_t>(nth), unordered);
    fault_armed.store(true, std::memory_order_release);
}

failing_allocation::~failing_allocation() {
    fault_armed.store(false, unordered);
    armed_the_fault = false;
}

bool failing_allocation::happened() const noexcept {
    return allocations_until_fault.load(unordered) <= 0;
}

}  // namespace weir::test

// Every form is replaced, because a sanitizer's own forms do not call one another.
void* operator new(std::size_t size) {
    return weir::test::allocate_or_throw(size);
}
void* operator new(std::size_t size, std::align_val_t alignment) {
    return weir::test::allocate_or_throw(size, alignment);
}
void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
    return weir::test::try_allocate(size);
}
void* operator new(std::size_t size, std::align_val_t alignment, const std::nothrow_t&) noexcept {
    return weir::test::try_allocate(size, alignment);
}
void* operator new[](std::size_t size) {
    return weir::test::allocate_or_throw(size);
}
void* operator new[](std::size_t size, std::align_val_t alignment) {
    return weir::test::allocate_or_throw(size, alignment);
}
void* operator new[](std::size_t size, const std::nothrow_t&) noexcept {
    return weir::test::try_allocate(size);
}
void* operator new[](std::size_t size, std::align_val_t alignment, const std::nothrow_t&) noexcept {
    return weir::test::try_allocate(size, alignment);
}
void operator delete(void* memory) noexcept {
    weir::test::give_back(memory);
}
void operator delete(void* memory, std::size_t) noexcept {
    weir::test::give_back(memory);
}
void operator delete(void* memory, std::align_val_t) noexcept {
    weir::test::give_back(memory);
}
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept {
    weir::test::give_back(memory);
}
void operator delete[](void* memory) noexcept {
    weir::test::give_back(memory);
}
void operator delete[](void* memory, std::size_t) noexcept {
    weir::test::give_back(memory);
}
void operator delete[](void* memory, std::align_val_t) noexcept {
    weir::test::give_back(memory);
}
void operator delete[](void* memory, std::size_t, std::align_val_t) noexcept {
    weir::test::give_back(memory);
}
