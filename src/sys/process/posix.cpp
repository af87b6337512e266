#include <pthread.h>

#include <system_error>

#include "sys/platform.hpp"

namespace weir::detail::sys {
namespace {

struct fork_counter {
    tally<std::uint32_t> forks = 0;
};

const tally<std::uint32_t>& counted_forks() {
    [[maybe_unused]] static const bool counting = (on_fork_in_child([] { ++per_process<fork_counter>().forks; }), true);
    return per_process<fork_counter>().forks;
}

}  // namespace

process_identity::process_identity() : forks_(&counted_forks()), forks_at_birth_(forks_->load()) {}

void on_fork_in_child(void (*reset)()) {
    // glibc forgets the handler if this library is unloaded.
    const int error = pthread_atfork(nullptr, nullptr, reset);
    if (error != 0) throw std::system_error(error, std::generic_category(), "pthread_atfork");
}

bool other_threads_killed() noexcept {
    return false;
}

}  // namespace weir::detail::sys
