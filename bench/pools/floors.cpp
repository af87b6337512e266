#include "pools/floors.hpp"

#include "pools/patterns.hpp"

#include <linux/futex.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <thread>

namespace weir::bench::floors {

namespace {

/// Pins the calling thread to the nth of the cores that it may use, if there are that many.
void pin_to_core(unsigned nth) {
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    for (std::size_t core = 0; core < CPU_SETSIZE; ++core) {
        if (!CPU_ISSET(core, &cores) || nth-- != 0) continue;
        CPU_ZERO(&cores);
        CPU_SET(core, &cores);
        sched_setaffinity(0, sizeof cores, &cores);
        return;
    }
}

/// Two threads, each on a core of its own, take turns to raise one number.
template <class Wait, class Wake>
void rally(sample& result, std::size_t rounds, Wait wait, Wake wake) {
    result.repeat(rounds, [&, strokes = static_cast<unsigned>(2 * rounds)] {
        alignas(128) std::atomic<unsigned> ball = 0;
        const auto play = [&ball, strokes, wait, wake](unsigned first) {
            pin_to_core(first);
            for (unsigned turn = first; turn < strokes; turn += 2) {
                for (unsigned looks = 1; ball != turn; ++looks) wait(ball, turn - 1, looks);
                ball.store(turn + 1, std::memory_order_release);
                wake(ball);
            }
        };
        std::thread server(play, 0);
        std::thread receiver(play, 1);
        server.join();
        receiver.join();
        check_equal(ball, strokes, "turns");
    });
}

/// Each worker calls its share of the tasks itself: no queue, and nothing handed over.
void direct_calls(const pool_work& work, sample& result) {
    const pool_work shared_out = {.producers =
                                      std::min<std::size_t>(work.workers, std::thread::hardware_concurrency())};
    flow(shared_out, result, [task = counted_task{work.steps}](std::size_t) { task(); });
}

/// One thread that sleeps on a POSIX semaphore, which is a futex with no spinning.
void wake_on_a_trickle(sample& result) {
    std::vector<clock::time_point> posted(result.size());
    std::vector<clock::duration> latencies;
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    std::thread sleeper([&] {
        while (latencies.size() < posted.size()) {
            if (sem_wait(&semaphore) == 0) latencies.push_back(clock::now() - posted[latencies.size()]);
        }
    });
    result.time(posted.size(), [&] {
        for (clock::time_point& moment : posted) {
            std::this_thread::sleep_for(trickle_gap);
            moment = clock::now();
            sem_post(&semaphore);
        }
        sleeper.join();
    });
    sem_destroy(&semaphore);
    result.percentiles(std::move(latencies));
}

}  // namespace

void atomic_add(sample& result) {
    result.repeat(result.size(), [count = result.size()] {
        std::atomic<std::size_t> sum = 0;
        keep(&sum);
        for (std::size_t i = 0; i < count; ++i) ++sum;
        check_equal(sum, count, "additions");
    });
}

void cache_line(sample& result) {
    // The rare yield lets the rally end on a machine with one core.
    const auto spin = [](auto&, unsigned, unsigned looks) {
        if (looks % 4096 == 0) std::this_thread::yield();
    };
    constexpr std::size_t to_outweigh_starting_threads = 20;
    rally(result, to_outweigh_starting_threads * result.size(), spin, [](auto&) {});
}

void futex_wake(sample& result) {
    rally(
        result, result.size(),
        [](auto& word, unsigned old, unsigned) { syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, old, nullptr); },
        [](auto& word) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1); });
}

void of(const pool_work& work, sample& result) {
    if (work.pattern == pattern::trickle) return wake_on_a_trickle(result);
    if (work.pattern == pattern::round_trip) return cache_line(result);
    direct_calls(work, result);
}

}  // namespace weir::bench::floors
