#pragma once

#include <vector>

namespace weir::detail::sys {

/// The most that a Linux kernel can be built for; one cpu_set_t holds only 1,024.
inline constexpr int most_cpus = 8192;

/// The CPUs that the calling thread may run on.
std::vector<int> current_affinity();

}  // namespace weir::detail::sys
