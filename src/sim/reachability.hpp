// Finding which of a dropped run's blocks the rest of the process still points to.
#pragma once

#include "sim/heap.hpp"

#include <cstddef>
#include <vector>

namespace weir::detail::engine {

/// Holds the header's address and not the payload's, so that it does not count as a pointer to the block.
struct candidate {
    block_header* header = nullptr;
    bool reachable = false;
};

/// Sorts `blocks`, and marks each that a word of the process's private writable memory points into, directly or through
/// other blocks. Marks all if that memory cannot be read. Returns how many bytes it searched. One call at a time.
std::size_t mark_reachable(std::vector<candidate>& blocks);

}  // namespace weir::detail::engine
