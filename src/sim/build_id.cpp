#include "sim/schedule.hpp"

#include <link.h>

#include <algorithm>
#include <span>

namespace weir::detail::engine {
namespace {

struct build_search {
    std::uint64_t hash = 1;
    bool is_program = true;  // the loader lists it first
};

// The notes of the program and of the library that holds this function. The linker's build id is among them.
int hash_notes(dl_phdr_info* object, std::size_t /*size*/, void* erased) {
    auto& search = *static_cast<build_search*>(erased);
    const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
    const auto here = reinterpret_cast<ElfW(Addr)>(&hash_notes) - object->dlpi_addr;
    const bool is_simulator = std::ranges::any_of(segments, [&](const ElfW(Phdr) & segment) {
        return segment.p_type == PT_LOAD && here - segment.p_vaddr < segment.p_memsz;
    });
    for (const ElfW(Phdr) & segment : segments) {
        if (segment.p_type != PT_NOTE || !(search.is_program || is_simulator)) continue;
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
        const auto* notes = reinterpret_cast<const unsigned char*>(object->dlpi_addr + segment.p_vaddr);
        for (const unsigned char byte : std::span(notes, segment.p_memsz)) search.hash = mix(search.hash, byte);
    }
    search.is_program = false;
    return 0;
}

}  // namespace

std::uint32_t build_id() {
    build_search search;
    dl_iterate_phdr(hash_notes, &search);
    return static_cast<std::uint32_t>(search.hash);
}

}  // namespace weir::detail::engine
