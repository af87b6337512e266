#include "queue/segment.hpp"

#include <algorithm>
#include <memory>
#include <new>
#include <utility>

#include "sys/platform.hpp"

namespace weir::detail {
namespace {

static_assert(sizeof(task) <= sys::cache_line);

/// With its header, 16 KiB.
constexpr std::size_t short_segment = 255;

/// For a long backlog: large enough to hand its pages back to the system, which the heap may not do by itself.
constexpr std::size_t long_segment = 4095;

/// What an idle queue keeps after a burst: three quarters of a mebibyte.
constexpr std::size_t idle_slots = 3 * long_segment;

/// The first and the last segment of a queue may each be almost unused.
constexpr std::size_t slots_for(std::size_t tasks) noexcept {
    return tasks + 2 * short_segment;
}

constexpr std::size_t bytes_for(std::size_t length) noexcept {
    return sizeof(segment) + length * sizeof(task);
}

void free_segment(segment& unused) noexcept {
    void* memory = unused.memory;
    if (unused.length == long_segment) sys::discard_pages(&unused, bytes_for(long_segment));
    ::operator delete(memory);
}

}  // namespace

segment_store::~segment_store() {
    while (spares_ != nullptr) free_segment(*std::exchange(spares_, spares_->next));
}

segment& segment_store::make(std::size_t length) {
    // Aligned here, since the heap's own aligned allocations leave gaps that it cannot reuse.
    std::size_t space = bytes_for(length) + alignof(segment);
    void* const memory = ::operator new(space);
    void* aligned = memory;
    std::align(alignof(segment), bytes_for(length), aligned, space);
    auto* made = ::new (aligned) segment{.length = length, .memory = memory};
    std::uninitialized_default_construct(made->begin(), made->end());
    all_slots_.fetch_add(length, std::memory_order_relaxed);
    return *made;
}

segment* segment_store::take_spare(std::size_t if_more_slots_than) noexcept {
    if (spare_slots_.load(std::memory_order_relaxed) <= if_more_slots_than) return nullptr;
    const sys::lock held(mutex_);
    if (spare_slots_.load(std::memory_order_relaxed) <= if_more_slots_than) return nullptr;
    spare_slots_.fetch_sub(spares_->length, std::memory_order_relaxed);
    return std::exchange(spares_, spares_->next);
}

segment& segment_store::take(std::size_t backlog) {
    segment* spare = take_spare(0);
    if (spare == nullptr) return make(backlog > long_segment ? long_segment : short_segment);
    spare->next = nullptr;
    spare->withdrawn = 0;
    return *spare;
}

void segment_store::give_back(segment& used) noexcept {
    if (used.length == 0) return;
    const sys::lock held(mutex_);
    used.next = std::exchange(spares_, &used);
    spare_slots_.fetch_add(used.length, std::memory_order_relaxed);
}

void segment_store::give_back_all(segment& first, bool has_tasks) noexcept {
    for (segment* next = &first; next != nullptr;) {
        segment& used = *std::exchange(next, next->next);
        if (has_tasks) std::destroy(used.begin(), used.end());
        give_back(used);
    }
}

void segment_store::reserve(std::size_t tasks) {
    while (all_slots_.load(std::memory_order_relaxed) < slots_for(tasks)) give_back(make(short_segment));
}

void segment_store::keep(std::size_t tasks) noexcept {
    kept_slots_.store(slots_for(tasks) + long_segment, std::memory_order_relaxed);
}

void segment_store::trim() noexcept {
    const std::size_t kept = std::max(idle_slots, kept_slots_.load(std::memory_order_relaxed));
    while (segment* surplus = take_spare(kept)) {
        all_slots_.fetch_sub(surplus->length, std::memory_order_relaxed);
        free_segment(*surplus);
    }
}

}  // namespace weir::detail
