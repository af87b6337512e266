// What the machine itself charges, and so no pool can beat.

#include "harness/row.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <thread>

namespace weir::bench::floors {
namespace {

void atomic_add(sample& result) {
    result.repeat(result.size(), [count = result.size()] {
        std::atomic<std::size_t> sum = 0;
        keep(&sum);
        for (std::size_t i = 0; i < count; ++i) ++sum;
        check_equal(sum, count, "additions");
    });
}

/// Two threads take turns to raise one number.
template <class Wait, class Wake>
void rally(sample& result, Wait wait, Wake wake) {
    result.repeat(result.size(), [&, strokes = static_cast<unsigned>(2 * result.size())] {
        alignas(128) std::atomic<unsigned> ball = 0;
        const auto play = [&ball, strokes, wait, wake](unsigned first) {
            for (unsigned turn = first; turn < strokes; turn += 2) {
                for (unsigned looks = 1; ball != turn; ++looks) wait(ball, turn - 1, looks);
                ball.store(turn + 1, std::memory_order_release);
                wake(ball);
            }
        };
        std::thread other(play, 1);
        play(0);
        other.join();
        check_equal(ball, strokes, "turns");
    });
}

void cache_line(sample& result) {
    // The rare yield lets the rally end when both threads are on one core.
    const auto spin = [](auto&, unsigned, unsigned looks) {
        if (looks % 4096 == 0) std::this_thread::yield();
    };
    rally(result, spin, [](auto&) {});
}

void futex_wake(sample& result) {
    rally(
        result, [](auto& word, unsigned old, unsigned) { syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, old, nullptr); },
        [](auto& word) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1); });
}

const registration rows([] {
    add({.id = "floors",
         .section = "Floors",
         .title = "One operation, with no pool",
         .size = 20'000,
         .quick_size = 10,
         .contestants = {reference("atomic add", atomic_add), reference("cache line there and back", cache_line),
                         reference("futex wake there and back", futex_wake)}});
});

}  // namespace
}  // namespace weir::bench::floors
