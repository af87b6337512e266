// The memory of a run. A failed run is never unwound, so weir::sim replaces operator new to know what it left behind.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weir::detail::engine {

/// Precedes every block that operator new returns.
struct alignas(16) block_header {
    block_header* previous = this;
    block_header* next = this;
    std::size_t size = 0;
    std::uint32_t offset = 0;  // from the start of the underlying allocation to the payload
    bool listed = false;       // made in a run, and in that run's list or among the orphans
    bool suspect = false;      // the last collection found no pointer to it
    bool freed = false;
};

static_assert(std::has_single_bit(sizeof(block_header)), "it also serves as an alignment");

class run_heap {
public:
    run_heap() = default;
    run_heap(const run_heap&) = delete;
    run_heap& operator=(const run_heap&) = delete;

    /// What a run that ended well leaves behind belongs to the program. What any other leaves is freed once nothing
    /// points to it, since a body may have grown a container that outlives it.
    ~run_heap();

    void mark_ended_well() noexcept { ended_well_ = true; }

    /// Has the calling thread's new and delete use `heap`, or none.
    static void use(run_heap* heap) noexcept;

    /// Whether the calling thread is inside new or delete, where it must not be abandoned.
    static bool in_use() noexcept;

    /// Whether `object` lies in a block that this run has freed.
    static bool is_freed(const void* object) noexcept {
        const auto* byte = static_cast<const std::byte*>(object);
        std::uint64_t word = 0;
        std::memcpy(&word, byte - reinterpret_cast<std::uintptr_t>(byte) % sizeof word, sizeof word);
        return word == poison;
    }

    static void* allocate(std::size_t size, std::size_t alignment) noexcept;
    static void deallocate(void* memory) noexcept;

private:
    // Also no valid address, so that following a pointer out of a freed block faults.
    static constexpr std::uint64_t poison = 0xDEAD'F4EE'DB10'C4EDU;

    void quarantine(block_header* block) noexcept;
    void empty_quarantine() noexcept;

    block_header live_;
    block_header* quarantined_ = nullptr;
    std::size_t quarantined_bytes_ = 0;
    bool ended_well_ = false;
};

}  // namespace weir::detail::engine
