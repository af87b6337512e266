#include <windows.h>

#include "sys/blocks.hpp"
#include "sys/platform.hpp"

extern "C" __declspec(dllimport) BOOLEAN NTAPI RtlDllShutdownInProgress();

namespace weir::detail::sys {
namespace {

constinit const tally<std::uint32_t> no_forks = 0;

}  // namespace

process_identity::process_identity() : forks_(&no_forks), forks_at_birth_(0) {}

void on_fork_in_child(void (* /*reset*/)()) {}

bool close_block_cache_at_thread_exit() noexcept {
    struct closer {
        ~closer() { close_block_cache(); }
    };
    static thread_local const closer at_exit;
    return true;
}

bool other_threads_killed() noexcept {
    return RtlDllShutdownInProgress() != FALSE;
}

}  // namespace weir::detail::sys
