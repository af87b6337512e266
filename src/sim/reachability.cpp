#include "sim/reachability.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <span>
#include <string>

namespace weir::detail::engine {
namespace {

using address = std::uintptr_t;

struct region {
    address begin;
    address end;
};

std::vector<region> writable_regions() {
    std::vector<region> regions;
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        region found{};
        std::array<char, 5> access{};
        if (std::sscanf(line.c_str(), "%" SCNxPTR "-%" SCNxPTR " %4s", &found.begin, &found.end, access.data()) == 3 &&
            access[1] == 'w' && access[3] == 'p') {
            regions.push_back(found);
        }
    }
    return regions;
}

class marker {
public:
    explicit marker(std::vector<candidate>& blocks)
        : blocks_(blocks),
          lowest_(begin_of(blocks.front()) - 1),
          span_(begin_of(blocks.back()) + blocks.back().header->size - lowest_) {
        unvisited_.reserve(blocks.size());
    }

    // Reads through a file, since another thread may unmap the region meanwhile.
    std::size_t search(int memory_file, region roots) {
        static std::array<address, 8192> copy;
        const auto copy_begin = reinterpret_cast<address>(copy.data());
        std::size_t searched = 0;
        for (address at = roots.begin; at < roots.end; at += sizeof copy) {
            const ssize_t got =
                pread(memory_file, copy.data(), std::min(sizeof copy, roots.end - at), static_cast<off_t>(at));
            const std::size_t size = got > 0 ? static_cast<std::size_t>(got) : 0;
            for (std::size_t i = 0; i < size / sizeof(address); ++i) {
                candidate* const target = block_at(copy[i]);
                if (target == nullptr) continue;
                const address source = at + i * sizeof(address);
                if (source - copy_begin >= sizeof copy && block_at(source) == nullptr) mark(*target);
            }
            searched += size;
        }
        return searched;
    }

    void follow_marked() {
        while (!unvisited_.empty()) {
            const block_header* const block = unvisited_.back();
            unvisited_.pop_back();
            for (const address word :
                 std::span(reinterpret_cast<const address*>(block + 1), block->size / sizeof(address))) {
                if (candidate* const target = block_at(word)) mark(*target);
            }
        }
    }

private:
    static address begin_of(const candidate& block) { return reinterpret_cast<address>(block.header + 1); }

    candidate* block_at(address where) {
        if (where <= lowest_ || where - lowest_ >= span_) return nullptr;
        candidate& block = *--std::ranges::upper_bound(blocks_, where, {}, begin_of);
        return where - begin_of(block) < block.header->size ? &block : nullptr;
    }

    void mark(candidate& block) {
        if (!block.reachable) unvisited_.push_back(block.header);
        block.reachable = true;
    }

    std::vector<candidate>& blocks_;
    address lowest_;  // just below the first block, so that it does not point into it
    address span_;
    std::vector<const block_header*> unvisited_;
};

}  // namespace

std::size_t mark_reachable(std::vector<candidate>& blocks) {
    if (blocks.empty()) return 0;
    __builtin_unwind_init();  // puts the callers' registers on the stack, where the search sees them
    std::ranges::sort(blocks, {}, &candidate::header);
    marker marks(blocks);
    const std::vector<region> regions = writable_regions();
    std::size_t searched = 0;
    if (const int memory_file = open("/proc/self/mem", O_RDONLY | O_CLOEXEC); memory_file >= 0) {
        for (const region& roots : regions) searched += marks.search(memory_file, roots);
        close(memory_file);
    }
    marks.follow_marked();
    if (searched == 0) {
        for (candidate& block : blocks) block.reachable = true;
    }
    return searched;
}

}  // namespace weir::detail::engine
