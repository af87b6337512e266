#include "sys/linux/cgroup.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <locale>
#include <string>
#include <vector>

namespace weir::test {
namespace {

const std::string v2_mount = "30 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";

std::string v1_mounts(const std::string& top) {
    return "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
           "33 25 0:29 " +
           top +
           " /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
           "34 25 0:30 " +
           top + " /sys/fs/cgroup/cpu,cpuacct rw master:12 - cgroup cgroup rw,cpu,cpuacct\n";
}

// A folder that stands for the root of a machine's file system.
class Cgroup : public testing::Test {
protected:
    void TearDown() override { std::filesystem::remove_all(root_); }

    void write(const std::string& path, const std::string& text) const {
        std::filesystem::create_directories(std::filesystem::path(root_ + path).parent_path());
        std::ofstream(root_ + path) << text;
    }
    void process_has(const std::string& mounts, const std::string& groups) const {
        write("/proc/self/mountinfo", mounts);
        write("/proc/self/cgroup", groups);
    }
    void v1_quota(const std::string& group, const std::string& microseconds) const {
        write("/sys/fs/cgroup/cpu,cpuacct" + group + "/cpu.cfs_quota_us", microseconds + "\n");
        write("/sys/fs/cgroup/cpu,cpuacct" + group + "/cpu.cfs_period_us", "100000\n");
    }
    void v2_quota(const std::string& group, const std::string& text) const {
        write("/sys/fs/cgroup" + group + "/cpu.max", text + "\n");
    }
    // 0 if there is no quota.
    [[nodiscard]] std::size_t cpus() const { return detail::sys::cgroup_cpu_quota(root_).value_or(0); }

private:
    std::string root_ = testing::TempDir() + "weir-cgroup-" + std::to_string(getpid());
};

TEST_F(Cgroup, V2QuotaIsRoundedUp) {
    process_has(v2_mount, "0::/\n");
    const std::vector<std::pair<std::string, std::size_t>> expected = {
        {"150000 100000", 2}, {"200000 100000", 2}, {"200001 100000", 3}, {"1000 100000", 1}, {"150000 50000", 3}};
    for (const auto& [text, count] : expected) {
        v2_quota("", text);
        EXPECT_EQ(cpus(), count) << text;
    }
}

TEST_F(Cgroup, QuotaIsReadAlikeInALocaleThatGroupsDigitsWithSpaces) {
    struct french : std::numpunct<char> {
        char do_thousands_sep() const override { return ' '; }
        std::string do_grouping() const override { return "\3"; }
    };
    process_has(v2_mount, "0::/\n");
    v2_quota("", "200000 100000");
    const std::locale before = std::locale::global(std::locale(std::locale::classic(), new french));
    EXPECT_EQ(cpus(), 2U);
    std::locale::global(before);
}

TEST_F(Cgroup, V2TextThatIsNoQuotaIsNoLimit) {
    process_has(v2_mount, "0::/\n");
    for (const char* text :
         {"max 100000", "", "150000", "0 0", "5 0", "-1 100000", "lots", "99999999999999999999999 1"}) {
        v2_quota("", text);
        EXPECT_EQ(cpus(), 0U) << text;
    }
}

TEST_F(Cgroup, V2TightestQuotaOnTheWayToTheRootWins) {
    process_has(v2_mount, "0::/kubepods/pod 1/cri:containerd:ab\n");
    v2_quota("/kubepods", "800000 100000");
    v2_quota("/kubepods/pod 1", "150000 100000");
    v2_quota("/kubepods/pod 1/cri:containerd:ab", "max 100000");
    v2_quota("/kubepods/other", "10000 100000");
    EXPECT_EQ(cpus(), 2U);
    v2_quota("/kubepods/pod 1/cri:containerd:ab", "50000 100000");
    EXPECT_EQ(cpus(), 1U);
}

TEST_F(Cgroup, V1OnAHostUsesTheCpuControllersGroup) {
    process_has(v1_mounts("/"), "5:cpuset:/other\n4:cpu,cpuacct:/jobs/batch\n1:name=systemd:/other\n");
    v1_quota("", "-1");
    v1_quota("/other", "10000");
    v1_quota("/jobs/batch", "-1");
    EXPECT_EQ(cpus(), 0U);
    v1_quota("/jobs", "150000");
    EXPECT_EQ(cpus(), 2U);
}

TEST_F(Cgroup, V1InAContainerWhoseOwnGroupIsMounted) {
    process_has(v1_mounts("/docker/ab"), "4:cpu,cpuacct:/docker/ab\n");
    v1_quota("", "150000");
    EXPECT_EQ(cpus(), 2U);
}

TEST_F(Cgroup, V1InAContainerInsideAContainer) {
    process_has(v1_mounts("/docker/ab"), "4:cpu,cpuacct:/docker/ab/docker/cd\n");
    v1_quota("", "400000");
    v1_quota("/docker/cd", "150000");
    EXPECT_EQ(cpus(), 2U);
}

TEST_F(Cgroup, MountedGroupWhoseNameTheKernelEscapes) {
    process_has(v1_mounts("/my\\040jobs/a\\134x2db"), "4:cpu,cpuacct:/my jobs/a\\x2db/inner\n");
    v1_quota("/inner", "150000");
    EXPECT_EQ(cpus(), 2U);
}

TEST_F(Cgroup, HybridHostFindsTheQuotaInV1) {
    process_has("29 25 0:25 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n" + v1_mounts("/"),
                "4:cpu,cpuacct:/job\n0::/job\n");
    v1_quota("/job", "150000");
    EXPECT_EQ(cpus(), 2U);
}

TEST_F(Cgroup, MissingOrGarbledFilesAreNoLimit) {
    EXPECT_EQ(cpus(), 0U);
    process_has(v2_mount + "x - cgroup\n - cgroup2\n", "nonsense\n::\n0::../..\n");
    EXPECT_EQ(cpus(), 0U);
}

}  // namespace
}  // namespace weir::test
