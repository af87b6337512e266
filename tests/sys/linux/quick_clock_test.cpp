#include "sys/platform.hpp"

#include <gtest/gtest.h>

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>

namespace weir::test::interrupted_clock {
namespace {

using namespace std::chrono_literals;

namespace sys = detail::sys;

void hold_up(int /*signal*/) {
    for (const sys::time_point end = sys::now() + 10us; sys::now() < end;) continue;
}

// At 1 GHz, the slowest counter that is believed, a reading may be 8.2 µs behind.
TEST(QuickClock, DoesNotFallBehindWhenItsThreadIsInterrupted) {
    struct sigaction holding = {};
    struct sigaction before = {};
    holding.sa_handler = hold_up;
    ASSERT_EQ(sigaction(SIGUSR2, &holding, &before), 0);
    std::atomic<bool> done = false;
    std::chrono::nanoseconds furthest_behind{};
    std::thread reader([&] {
        while (!done) {
            const sys::time_point time = sys::now();
            furthest_behind = std::max<std::chrono::nanoseconds>(furthest_behind, time - sys::quick_now());
        }
    });
    for (int i = 0; i < 3000; ++i, std::this_thread::sleep_for(20us)) pthread_kill(reader.native_handle(), SIGUSR2);
    done = true;
    reader.join();
    sigaction(SIGUSR2, &before, nullptr);
    EXPECT_LE(furthest_behind.count(), 8200);
}

}  // namespace
}  // namespace weir::test::interrupted_clock
