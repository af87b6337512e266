#include "sys/linux/cgroup.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <locale>
#include <sstream>
#include <string_view>
#include <vector>

#include "sys/linux/affinity.hpp"
#include "sys/platform.hpp"

namespace weir::detail::sys {
namespace {

struct cgroup_mount {
    bool unified = false;  // v2
    std::string top;       // the group that is mounted
    std::string folder;
};

bool lists_cpu(const std::string& controllers) {
    return (',' + controllers + ',').find(",cpu,") != std::string::npos;
}

/// The kernel writes a space, tab, newline or backslash in a path as a backslash and three octal digits.
std::string unescaped(std::string path) {
    for (std::size_t at = 0; at + 3 < path.size(); ++at) {
        if (path[at] != '\\') continue;
        const int code = (path[at + 1] - '0') * 64 + (path[at + 2] - '0') * 8 + (path[at + 3] - '0');
        path[at] = static_cast<char>(code);
        path.erase(at + 1, 3);
    }
    return path;
}

/// A line of mountinfo is: id, parent, device, root, mount point, options..., "-", type, source, options.
std::vector<cgroup_mount> cpu_mounts(const std::string& root) {
    std::vector<cgroup_mount> mounts;
    std::ifstream file(root + "/proc/self/mountinfo");
    for (std::string line; std::getline(file, line);) {
        if (line.find(" - cgroup") == std::string::npos) continue;
        std::istringstream fields(line);
        std::string skipped, top, folder, type, options;
        fields >> skipped >> skipped >> skipped >> top >> folder;
        while (fields >> skipped && skipped != "-") continue;
        fields >> type >> skipped >> options;
        const bool unified = type == "cgroup2";
        if (unified || lists_cpu(options)) mounts.push_back({unified, unescaped(top), unescaped(folder)});
    }
    return mounts;
}

/// A line of the cgroup file is id:controllers:path, with no controllers for v2.
std::optional<std::string> own_group(const std::string& root, bool unified) {
    std::ifstream file(root + "/proc/self/cgroup");
    std::string id, controllers, path;
    while (std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, path)) {
        if (unified ? controllers.empty() : lists_cpu(controllers)) return path;
    }
    return std::nullopt;
}

/// Empty for the mounted group itself, and for one outside it.
std::string path_below(const std::string& top, const std::string& group) {
    if (top == "/") return group == "/" || group.starts_with("/..") ? "" : group;
    return group.starts_with(top + '/') ? group.substr(top.size()) : "";
}

/// In some locales a space inside a number only groups its digits.
std::ifstream open_numbers(const std::string& path) {
    std::ifstream file(path);
    file.imbue(std::locale::classic());
    return file;
}

/// No quota is "max" in v2 and -1 in v1.
std::optional<std::size_t> quota_in(const std::string& folder, bool unified) {
    std::int64_t quota = 0;
    std::int64_t period = 0;
    if (unified) {
        open_numbers(folder + "/cpu.max") >> quota >> period;
    } else {
        open_numbers(folder + "/cpu.cfs_quota_us") >> quota;
        open_numbers(folder + "/cpu.cfs_period_us") >> period;
    }
    if (quota <= 0 || period <= 0) return std::nullopt;
    return static_cast<std::size_t>((quota - 1) / period + 1);
}

}  // namespace

std::optional<std::size_t> cgroup_cpu_quota(const std::string& root) {
    std::optional<std::size_t> tightest;
    for (const cgroup_mount& mount : cpu_mounts(root)) {
        const auto group = own_group(root, mount.unified);
        if (!group) continue;
        const std::string folder = root + mount.folder;
        for (std::string path = path_below(mount.top, *group);; path.resize(path.rfind('/'))) {
            const auto quota = quota_in(folder + path, mount.unified);
            if (quota && (!tightest || *quota < *tightest)) tightest = quota;
            if (path.find('/') == std::string::npos) break;
        }
    }
    return tightest;
}

std::size_t cpu_count() {
    const std::size_t allowed = std::max<std::size_t>(current_affinity().size(), 1);
    return std::min(allowed, cgroup_cpu_quota().value_or(allowed));
}

}  // namespace weir::detail::sys
