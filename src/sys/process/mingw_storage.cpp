// g++ emulates thread_local on Windows, and may free a thread's variables before it runs their destructors. One
// that used weir would find the thread's context empty, and a pool would then wait for the thread that destroys it.
// So per_thread() uses the storage of the executable format, as MSVC does, which lasts until the thread has gone.
#include <weir/detail/sys.hpp>

#include <windows.h>

#include <winternl.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "sys/platform.hpp"

// From the C runtime: which of a thread's blocks is this module's, and the start of the image that it is a copy of.
extern "C" ULONG _tls_index;
extern "C" char _tls_start;

namespace weir::detail::sys {
namespace {

// The linker sorts the image by section name, between .tls$AAA and .tls$ZZZ.
[[gnu::section(".tls$WEIR")]] constinit std::array<void*, 256> storage_image = {};

constinit stat_counter<std::size_t> storage_claimed = 0;

}  // namespace

std::size_t claim_thread_storage(std::size_t size) noexcept {
    const std::size_t rounded = (size + sizeof(void*) - 1) / sizeof(void*) * sizeof(void*);
    const std::size_t start = storage_claimed.fetch_add(rounded);
    if (start + rounded > sizeof storage_image) {
        log_line("weir: storage_image is too small for all the uses of per_thread()");
        std::abort();
    }
    return reinterpret_cast<std::uintptr_t>(&storage_image) - reinterpret_cast<std::uintptr_t>(&_tls_start) + start;
}

void* thread_storage(std::size_t claim) noexcept {
    constexpr int thread_local_storage_pointer = 11;
    return static_cast<std::byte**>(NtCurrentTeb()->Reserved1[thread_local_storage_pointer])[_tls_index] + claim;
}

}  // namespace weir::detail::sys
