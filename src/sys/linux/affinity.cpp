#include "sys/linux/affinity.hpp"

#include <sched.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <system_error>

#include "sys/platform.hpp"

namespace weir::detail::sys {
namespace {

using cpu_mask = std::array<cpu_set_t, most_cpus / CPU_SETSIZE>;

}  // namespace

std::vector<int> current_affinity() {
    cpu_mask mask{};
    if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) return {};
    const auto count = static_cast<std::size_t>(CPU_COUNT_S(sizeof mask, mask.data()));
    std::vector<int> cpus;
    for (std::size_t cpu = 0; cpus.size() < count; ++cpu) {
        if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(static_cast<int>(cpu));
    }
    return cpus;
}

void set_affinity(const std::vector<int>& cpus) {
    cpu_mask mask{};
    for (const int cpu : cpus) CPU_SET_S(static_cast<std::size_t>(cpu), sizeof mask, mask.data());
    if (sched_setaffinity(0, sizeof mask, mask.data()) != 0) {
        throw std::system_error(errno, std::generic_category(), "sched_setaffinity");
    }
}

}  // namespace weir::detail::sys
