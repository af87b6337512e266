#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace weir::detail::sys {

/// The tightest CPU quota on this process's cgroup or any above it, v1 or v2, in whole CPUs rounded up. It reads
/// `root`/proc/self/cgroup, `root`/proc/self/mountinfo and the mounts that those name under `root`.
std::optional<std::size_t> cgroup_cpu_quota(const std::string& root = "");

}  // namespace weir::detail::sys
