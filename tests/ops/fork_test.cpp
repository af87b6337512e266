#include "http/client.hpp"
#include "support/eventually.hpp"

#include <weir/ops/admin_server.hpp>
#include <weir/ops/watchdog.hpp>

#include <gtest/gtest.h>

#include <optional>

#include <sys/wait.h>
#include <unistd.h>

namespace weir::test::forking {
namespace {

TEST(ForkedChild, DestroysAndReplacesServersAndWatchdogsWithoutWaitingForTheirThreads) {
    std::optional<ops::admin_server> server(std::in_place, ops::admin_options{.port = 0});
    std::optional<ops::watchdog> dog(std::in_place);
    ops::admin_server other_server({.port = 0});
    ops::watchdog other_dog;
    const pid_t child = fork();
    if (child == 0) {
        alarm(patience.count());
        *server = std::move(other_server);
        *dog = std::move(other_dog);
        server.reset();
        dog.reset();
        _exit(0);
    }
    int status = -1;
    EXPECT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
    EXPECT_EQ(fetch(server->port(), "/dump").status, 200);
}

}  // namespace
}  // namespace weir::test::forking
