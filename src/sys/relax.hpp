#pragma once

#include <atomic>

#ifdef _MSC_VER
#include <intrin.h>
#endif

namespace weir::detail::sys {

/// Tells the processor that this is a spin loop. It never gives up the CPU: beside busy processes, a thread that
/// yields does not run again for a whole time slice.
inline void relax(int times = 1) noexcept {
    for (; times > 0; --times) {
#if defined(__x86_64__) || defined(__i386__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ __volatile__("isb");
#elif defined(_M_X64)
        _mm_pause();
#else
        std::atomic_signal_fence(std::memory_order_seq_cst);
#endif
    }
}

}  // namespace weir::detail::sys
