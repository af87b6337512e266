// Where a run's blocks come from. malloc leaves old addresses in the memory that it manages, and a search for pointers
// would take those for real ones; nothing but a real pointer ever holds an address inside one of these blocks.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <new>
#include <utility>

namespace weir::detail::engine {

/// Free lists for four sizes in each doubling. The caller serialises the calls. An alignment is a power of two.
class block_store {
public:
    static constexpr bool serves(std::size_t size, std::size_t alignment) noexcept {
        return size <= chunk_size / 4 && alignment <= page_size;
    }

    /// Null if the system has no memory.
    void* take(std::size_t size, std::size_t alignment) noexcept {
        const std::size_t slot = slot_size(size, alignment);
        shelf& from = shelf_for(slot);
        if (from.vacant != nullptr) return std::exchange(from.vacant, from.vacant->next);
        if (from.unused_bytes < slot) {
            void* const chunk = mmap(nullptr, chunk_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            if (chunk == MAP_FAILED) return nullptr;
            from.unused = static_cast<std::byte*>(chunk);
            from.unused_bytes = chunk_size;
        }
        from.unused_bytes -= slot;
        return std::exchange(from.unused, from.unused + slot);
    }

    void give_back(void* memory, std::size_t size, std::size_t alignment) noexcept {
        shelf& to = shelf_for(slot_size(size, alignment));
        to.vacant = new (memory) vacancy{to.vacant};
    }

private:
    static constexpr std::size_t chunk_size = std::size_t{256} * 1024;
    static constexpr std::size_t page_size = 4096;

    struct vacancy {
        vacancy* next;
    };

    struct shelf {
        vacancy* vacant = nullptr;
        std::byte* unused = nullptr;
        std::size_t unused_bytes = 0;
    };

    // A multiple of the alignment, so that every slot in a chunk is aligned.
    static std::size_t slot_size(std::size_t size, std::size_t alignment) noexcept {
        const std::size_t step = std::max(alignment, std::bit_floor(size) / 4);
        return (size + step - 1) / step * step;
    }

    shelf& shelf_for(std::size_t slot) noexcept {
        const auto doubling = static_cast<std::size_t>(std::bit_width(slot | 1U));
        return shelves_[4 * doubling + (slot * 4 >> (doubling - 1)) % 4];
    }

    std::array<shelf, 4 * static_cast<std::size_t>(std::bit_width(chunk_size))> shelves_{};
};

}  // namespace weir::detail::engine
