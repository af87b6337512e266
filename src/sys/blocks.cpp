// Recycles small blocks. A thread keeps two batches of each size, and trades whole batches with a shared depot, so
// that a block made on one thread and freed on another costs no atomic operation of its own.
#include "sys/blocks.hpp"

#include <weir/detail/sys.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <new>
#include <utility>

namespace weir::detail::sys {
namespace {

constexpr std::size_t size_classes = block_class(largest_block) + 1;
constexpr std::uint32_t batch_length = 64;

/// For all sizes together. With 1 MiB, the `futures` benchmark spent a third of its time in the heap.
constexpr std::size_t depot_budget = std::size_t{8} << 20U;

/// What each size may keep even so, lest one that is no longer in use crowd out the others.
constexpr std::size_t batches_always_kept = 16;
/// Larger blocks keep no more than that, so a burst through a strand leaves little behind.
constexpr std::size_t largest_in_budget = 264;

/// These go straight to a depot, each as a batch of one, and are in the budget. They hold a priority queue's backlog:
/// fresh pages for each burst made the `priority` benchmark take 70% longer.
constexpr bool is_page_block(std::size_t size) noexcept {
    return recycles_memory && size <= page_block && size > page_block - page_block / 16;
}

struct spare_block {
    spare_block* next;
    spare_block* next_batch;
};

constexpr std::size_t size_of(std::size_t size_class) noexcept {
    return std::max(sizeof(spare_block), size_class * block_size_step + block_size_step / 2);
}

constexpr std::size_t batch_bytes(std::size_t block_size) noexcept {
    return block_size == page_block ? block_size : batch_length * block_size;
}

void delete_batch(spare_block* batch) noexcept {
    while (batch != nullptr) ::operator delete(std::exchange(batch, batch->next));
}

/// Relaxed throughout: it only decides how much is kept.
struct depot_total {
    stat_counter<std::size_t> bytes = 0;
};

/// Never waits for its lock, which after a fork() may be held by a thread that does not exist.
class depot {
public:
    spare_block* take(std::size_t block_size) noexcept {
        const std::unique_lock held(mutex_, std::try_to_lock);
        if (!held || batches_ == nullptr) return nullptr;
        --count_;
        per_process<depot_total>().bytes.fetch_sub(batch_bytes(block_size), std::memory_order_relaxed);
        return std::exchange(batches_, batches_->next_batch);
    }

    bool give(spare_block* batch, std::size_t block_size) noexcept {
        stat_counter<std::size_t>& total = per_process<depot_total>().bytes;
        const std::unique_lock held(mutex_, std::try_to_lock);
        if (!held) return false;
        const bool in_budget = block_size <= largest_in_budget || block_size == page_block;
        const bool has_budget = in_budget && total.load(std::memory_order_relaxed) < depot_budget;
        if (count_ >= batches_always_kept && !has_budget) return false;
        ++count_;
        total.fetch_add(batch_bytes(block_size), std::memory_order_relaxed);
        batch->next_batch = std::exchange(batches_, batch);
        return true;
    }

private:
    mutex mutex_;
    spare_block* batches_ = nullptr;
    std::size_t count_ = 0;
};

depot& depot_for(std::size_t size_class) noexcept {
    return per_process<std::array<depot, size_classes>>()[size_class];
}

depot& depot_for_pages() noexcept {
    return per_process<depot>();
}

struct shelf {
    void* take(std::size_t size_class) noexcept {
        ++room;
        spare_block* const taken = std::exchange(open, open->next);
        if (from_depot) [[unlikely]] {
            for (std::size_t offset = 0; offset < size_of(size_class); offset += cache_line) prefetch(open, offset);
        }
        return taken;
    }
    void put(void* block) noexcept {
        --room;
        from_depot = false;
        auto* const spare = ::new (block) spare_block;
        spare->next = std::exchange(open, spare);
    }

    spare_block* open = nullptr;
    std::uint32_t room = 0;   // in `open`; 0 until the thread has arranged its clean-up, and again afterwards
    bool from_depot = false;  // so the next block is likely to be in another thread's cache
};

enum class cache_state { unused, open, closed };

struct block_cache {
    std::array<shelf, size_classes> shelves;
    std::array<spare_block*, size_classes> full = {};
    cache_state state = cache_state::unused;
};

void give_back(spare_block* batch, std::size_t size_class) noexcept {
    if (batch != nullptr && !depot_for(size_class).give(batch, size_of(size_class))) delete_batch(batch);
}

/// False once the thread is ending.
bool cache_is_open() noexcept {
    cache_state& state = per_thread<block_cache>().state;
    if (state == cache_state::unused) {
        state = close_block_cache_at_thread_exit() ? cache_state::open : cache_state::closed;
    }
    return state == cache_state::open;
}

[[gnu::noinline]] void* refill_and_take(std::size_t size_class) {
    const std::size_t size = size_of(size_class);
    if (!cache_is_open()) return ::operator new(size);
    block_cache& cache = per_thread<block_cache>();
    shelf& empty = cache.shelves[size_class];
    empty.open = std::exchange(cache.full[size_class], nullptr);
    empty.from_depot = empty.open == nullptr;
    if (empty.from_depot) empty.open = depot_for(size_class).take(size);
    if (empty.open == nullptr) return ::operator new(size);
    empty.room = 0;
    return empty.take(size_class);
}

[[gnu::noinline]] void make_room_and_put(void* block, std::size_t size_class) noexcept {
    if (!cache_is_open()) return ::operator delete(block);
    block_cache& cache = per_thread<block_cache>();
    shelf& crowded = cache.shelves[size_class];
    give_back(std::exchange(cache.full[size_class], std::exchange(crowded.open, nullptr)), size_class);
    crowded.room = batch_length;
    crowded.put(block);
}

}  // namespace

void close_block_cache() noexcept {
    block_cache& cache = per_thread<block_cache>();
    cache.state = cache_state::closed;
    for (std::size_t size_class = 0; size_class < size_classes; ++size_class) {
        delete_batch(std::exchange(cache.shelves[size_class], {}).open);
        give_back(std::exchange(cache.full[size_class], nullptr), size_class);
    }
}

void empty_block_depots() noexcept {
    for (std::size_t size_class = 0; size_class < size_classes; ++size_class) {
        while (spare_block* batch = depot_for(size_class).take(size_of(size_class))) delete_batch(batch);
    }
    while (spare_block* page = depot_for_pages().take(page_block)) delete_batch(page);
}

void* take_block(std::size_t size_class) {
    if (!recycles_memory) return ::operator new(size_of(size_class));
    shelf& own = per_thread<block_cache>().shelves[size_class];
    return own.open != nullptr ? own.take(size_class) : refill_and_take(size_class);
}

void put_block(void* block, std::size_t size_class) noexcept {
    if (!recycles_memory) return ::operator delete(block);
    shelf& own = per_thread<block_cache>().shelves[size_class];
    own.room != 0 ? own.put(block) : make_room_and_put(block, size_class);
}

void* take_large_block(std::size_t size) {
    if (!is_page_block(size)) return ::operator new(size);
    void* const kept = depot_for_pages().take(page_block);
    return kept != nullptr ? kept : ::operator new(page_block);
}

void put_large_block(void* block, std::size_t size) noexcept {
    if (!is_page_block(size) || !depot_for_pages().give(::new (block) spare_block{}, page_block))
        ::operator delete(block);
}

}  // namespace weir::detail::sys
