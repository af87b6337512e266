#include <sys/mman.h>
#include <unistd.h>

#include <memory>

#include "sys/platform.hpp"

namespace weir::detail::sys {

void discard_pages(void* memory, std::size_t size) noexcept {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    if (std::align(page, page, memory, size) != nullptr) madvise(memory, size - size % page, MADV_DONTNEED);
}

}  // namespace weir::detail::sys
