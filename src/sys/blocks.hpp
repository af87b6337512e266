// Giving recycled blocks back when a thread ends, and when the library is unloaded.
#pragma once

#if defined(__SANITIZE_ADDRESS__)
#define WEIR_RECYCLES_BLOCKS 0
#elif defined(__has_feature)
#define WEIR_RECYCLES_BLOCKS (!__has_feature(address_sanitizer))
#else
#define WEIR_RECYCLES_BLOCKS 1
#endif

namespace weir::detail::sys {

/// AddressSanitizer must see every free.
inline constexpr bool recycles_memory = WEIR_RECYCLES_BLOCKS != 0;

/// Gives up the calling thread's spare blocks. It keeps none from then on.
void close_block_cache() noexcept;

/// Frees the spare blocks that no thread holds.
void empty_block_depots() noexcept;

/// Has the calling thread call close_block_cache() as it ends. False if that cannot be arranged.
bool close_block_cache_at_thread_exit() noexcept;

}  // namespace weir::detail::sys
