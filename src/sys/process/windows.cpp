#include <windows.h>

#include "sys/platform.hpp"

extern "C" __declspec(dllimport) BOOLEAN NTAPI RtlDllShutdownInProgress();

namespace weir::detail::sys {
namespace {

constinit const tally<std::uint32_t> no_forks = 0;

}  // namespace

process_identity::process_identity() : forks_(&no_forks), forks_at_birth_(0) {}

void on_fork_in_child(void (* /*reset*/)()) {}

bool other_threads_killed() noexcept {
    return RtlDllShutdownInProgress() != FALSE;
}

}  // namespace weir::detail::sys
