#include "sim/heap.hpp"

#include "sim/block_store.hpp"
#include "sim/reachability.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <new>
#include <vector>

namespace weir::detail::engine {
namespace {

constexpr std::size_t megabyte = std::size_t{1} << 20U;
constexpr std::size_t quarantine_limit = 16 * megabyte;
constexpr std::size_t least_bytes_between_collections = 8 * megabyte;

constinit thread_local run_heap* current_heap = nullptr;
constinit thread_local std::atomic<bool> inside_heap = false;  // read by a signal handler on the same thread

// Any thread may free a block that a run made, so one lock guards every list.
constinit std::mutex lists_mutex;
constinit block_header orphans;
constinit std::size_t bytes_orphaned = 0;
constinit std::size_t bytes_between_collections = least_bytes_between_collections;

constinit std::mutex store_mutex;
constinit block_store store;

class heap_section {
public:
    heap_section() noexcept { mark(true); }
    heap_section(const heap_section&) = delete;
    heap_section& operator=(const heap_section&) = delete;
    ~heap_section() { mark(false); }

private:
    static void mark(bool inside) noexcept {
        std::atomic_signal_fence(std::memory_order_seq_cst);
        inside_heap.store(inside, std::memory_order_relaxed);
        std::atomic_signal_fence(std::memory_order_seq_cst);
    }
};

// Makes a stack that is nearly full overflow here, and not under malloc's lock.
[[gnu::noinline]] void probe_stack() noexcept {
    [[maybe_unused]] volatile char room[4096];
    room[0] = 0;
}

std::byte* payload_of(block_header* block) noexcept {
    return reinterpret_cast<std::byte*>(block + 1);
}

void link_block(block_header* block, block_header& list) noexcept {
    block->previous = &list;
    block->next = list.next;
    list.next->previous = block;
    list.next = block;
}

void unlink_block(block_header* block) noexcept {
    block->previous->next = block->next;
    block->next->previous = block->previous;
}

void* obtain(std::size_t total, std::size_t offset, std::size_t alignment, bool in_run) noexcept {
    if (in_run && block_store::serves(total, offset)) {
        const std::lock_guard held(store_mutex);
        return store.take(total, offset);
    }
    void* memory = nullptr;
    return posix_memalign(&memory, alignment, total) == 0 ? memory : nullptr;
}

// Leaves neither poison for a later block to show, nor old pointers that would keep a dropped run's blocks alive.
void release(block_header* block) noexcept {
    const std::size_t offset = block->offset;
    const std::size_t total = offset + block->size;
    const bool stored = block->listed && block_store::serves(total, offset);
    std::byte* const memory = payload_of(block) - offset;
    explicit_bzero(memory, total);
    if (!stored) return std::free(memory);
    const std::lock_guard held(store_mutex);
    store.give_back(memory, total, offset);
}

// The caller holds lists_mutex. Other threads run meanwhile and may hide a pointer from one search by moving it, so a
// block is freed only when two searches in a row find none.
void collect_orphans() {
    std::vector<candidate> blocks;
    for (block_header* block = orphans.next; block != &orphans; block = block->next) {
        blocks.push_back({.header = block});
    }
    const std::size_t searched = mark_reachable(blocks);
    for (const candidate& block : blocks) {
        if (!block.reachable && block.header->suspect) {
            unlink_block(block.header);
            release(block.header);
        } else {
            block.header->suspect = !block.reachable;
        }
    }
    bytes_orphaned = 0;
    bytes_between_collections = std::max(least_bytes_between_collections, searched / 16);
}

void* allocate_or_throw(std::size_t size, std::size_t alignment) {
    for (;;) {
        if (void* memory = run_heap::allocate(size, alignment)) return memory;
        const std::new_handler make_room = std::get_new_handler();
        if (make_room == nullptr) throw std::bad_alloc();
        make_room();
    }
}

}  // namespace

run_heap::~run_heap() {
    empty_quarantine();
    const std::lock_guard held(lists_mutex);
    while (live_.next != &live_) {
        block_header* const block = live_.next;
        unlink_block(block);
        // A survivor stays listed, in a ring of its own, so that `listed` never changes under another thread.
        block->previous = block->next = block;
        if (ended_well_) continue;
        link_block(block, orphans);
        bytes_orphaned += sizeof(block_header) + block->size;
    }
    if (bytes_orphaned < bytes_between_collections) return;
    try {
        collect_orphans();
    } catch (const std::bad_alloc&) {
        // The orphans wait for the next run to end.
    }
}

void run_heap::use(run_heap* heap) noexcept {
    current_heap = heap;
    inside_heap.store(false, std::memory_order_relaxed);
}

bool run_heap::in_use() noexcept {
    return inside_heap.load(std::memory_order_relaxed);
}

void* run_heap::allocate(std::size_t size, std::size_t alignment) noexcept {
    if (size > std::numeric_limits<std::size_t>::max() / 2 || alignment > megabyte * 1024) return nullptr;
    if (current_heap != nullptr) probe_stack();
    const heap_section section;
    constexpr std::size_t grain = alignof(block_header);
    size = (std::max<std::size_t>(size, 1) + grain - 1) / grain * grain;
    const std::size_t offset = std::max(alignment, sizeof(block_header));
    void* const memory = obtain(offset + size, offset, std::max(alignment, grain), current_heap != nullptr);
    if (memory == nullptr) return nullptr;

    auto* const block = new (static_cast<std::byte*>(memory) + offset - sizeof(block_header))
        block_header{.size = size, .offset = static_cast<std::uint32_t>(offset), .listed = current_heap != nullptr};
    if (block->listed) {
        const std::lock_guard held(lists_mutex);
        link_block(block, current_heap->live_);
    }
    return payload_of(block);
}

void run_heap::deallocate(void* memory) noexcept {
    if (memory == nullptr) return;
    if (current_heap != nullptr) probe_stack();
    block_header* const block = static_cast<block_header*>(memory) - 1;
    if (block->freed) std::abort();  // a double delete, which fails a run as a crash
    const heap_section section;
    if (block->listed) {
        const std::lock_guard held(lists_mutex);
        unlink_block(block);
    }
    if (current_heap != nullptr) {
        current_heap->quarantine(block);
    } else {
        release(block);
    }
}

void run_heap::quarantine(block_header* block) noexcept {
    if (quarantined_bytes_ > quarantine_limit) empty_quarantine();
    std::fill_n(reinterpret_cast<std::uint64_t*>(payload_of(block)), block->size / sizeof poison, poison);
    block->freed = true;
    block->next = quarantined_;
    quarantined_ = block;
    quarantined_bytes_ += sizeof(block_header) + block->size;
}

void run_heap::empty_quarantine() noexcept {
    while (block_header* const block = quarantined_) {
        quarantined_ = block->next;
        release(block);
    }
    quarantined_bytes_ = 0;
}

}  // namespace weir::detail::engine

// The standard library's array and nothrow forms call these.

void* operator new(std::size_t size) {
    return weir::detail::engine::allocate_or_throw(size, __STDCPP_DEFAULT_NEW_ALIGNMENT__);
}

void* operator new(std::size_t size, std::align_val_t alignment) {
    return weir::detail::engine::allocate_or_throw(size, static_cast<std::size_t>(alignment));
}

void operator delete(void* memory) noexcept {
    weir::detail::engine::run_heap::deallocate(memory);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept {
    weir::detail::engine::run_heap::deallocate(memory);
}

void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
    weir::detail::engine::run_heap::deallocate(memory);
}

void operator delete(void* memory, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
    weir::detail::engine::run_heap::deallocate(memory);
}
