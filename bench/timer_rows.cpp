// The scheduler beside Asio's steady_timer.

#include "harness/row.hpp"

#include <weir/inline_executor.hpp>
#include <weir/scheduler.hpp>

#include <asio/io_context.hpp>
#include <asio/steady_timer.hpp>

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <deque>
#include <random>
#include <thread>
#include <vector>

namespace weir::bench::timer_rows {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t full_size = 100'000;
constexpr auto request_timeout = 30s;

/// From one to two hours, in no order.
class far_delays {
public:
    clock::duration next() { return 1h + std::chrono::microseconds(random_() % 3'600'000'000); }

private:
    std::mt19937_64 random_{1};
};

/// A million timers take longer to set than a quick run may.
std::size_t scaled(std::size_t pending, const sample& result) {
    return result.size() < full_size ? std::min<std::size_t>(pending, 1'000) : pending;
}

struct weir_timers {
    using handle = future<void>;

    handle set(clock::duration delay) {
        return timers.schedule_after(delay, [this] { ++fired; });
    }
    void cancel(handle& timer) { cancelled += timer.cancel() ? 1U : 0U; }
    void settle() {}

    std::size_t fired = 0, cancelled = 0;
    scheduler timers = scheduled_pool(1);
};

/// A cancelled wait is over only when its handler has run. That is done in batches on this thread, Asio's cheapest way.
struct asio_timers {
    using handle = asio::steady_timer;

    handle set(clock::duration delay) {
        handle timer(context, delay);
        timer.async_wait([this](std::error_code error) { ++(error ? cancelled : fired); });
        return timer;
    }
    void cancel(handle& timer) {
        timer.cancel();
        if (++unsettled == 64) settle();
    }
    void settle() {
        context.poll();
        context.restart();
        unsettled = 0;
    }

    std::size_t fired = 0, cancelled = 0, unsettled = 0;
    asio::io_context context;
};

template <class Timers>
std::deque<typename Timers::handle> set_far_timers(Timers& timers, std::size_t count) {
    far_delays delays;
    std::deque<typename Timers::handle> handles;
    for (std::size_t i = 0; i < count; ++i) handles.push_back(timers.set(delays.next()));
    return handles;
}

template <class Timers>
void set_and_cancel(Timers& timers, std::size_t count) {
    timers.cancelled = 0;
    for (std::size_t i = 0; i < count; ++i) {
        auto timer = timers.set(request_timeout);
        timers.cancel(timer);
    }
    timers.settle();
    check_equal(timers.cancelled, count, "timers cancelled");
}

template <class Timers, std::size_t Pending>
void cancel_newest(sample& result) {
    // Kept for the next sample, since setting them takes longer than the work.
    static Timers timers;
    static const auto pending = set_far_timers(timers, scaled(Pending, result));
    result.repeat(result.size(), [&] { set_and_cancel(timers, result.size()); });
}

template <class Timers>
void cancel_oldest(sample& result) {
    Timers timers;
    std::vector<typename Timers::handle> in_flight;
    in_flight.reserve(1'000);
    for (std::size_t i = 0; i < 1'000; ++i) in_flight.push_back(timers.set(request_timeout));
    result.repeat(result.size(), [&] {
        timers.cancelled = 0;
        for (std::size_t i = 0; i < result.size(); ++i) {
            auto& oldest = in_flight[i % in_flight.size()];
            timers.cancel(oldest);
            oldest = timers.set(request_timeout);
        }
        timers.settle();
        check_equal(timers.cancelled, result.size(), "timers cancelled");
    });
}

template <class Timers>
void memory_per_timer(sample& result) {
    Timers timers;
    set_and_cancel(timers, 1);
    const double before = resident_bytes();
    const auto pending = set_far_timers(timers, result.size());
    result.record("timer_bytes", (resident_bytes() - before) / static_cast<double>(pending.size()));
}

template <class Timers>
void memory_growth(sample& result) {
    Timers timers;
    set_and_cancel(timers, result.size() / 100);
    const double before = resident_bytes();
    set_and_cancel(timers, result.size());
    result.record("growth_bytes", std::max(resident_bytes() - before, 0.0));
}

/// A millisecond apart, so that every thread sleeps in between.
clock::time_point nth_deadline(clock::time_point start, std::size_t nth) {
    return start + 5ms + static_cast<int>(nth) * 1ms;
}

void record_lateness(sample& result, const std::vector<clock::duration>& lateness, const std::function<void()>& await) {
    const std::clock_t before = std::clock();
    await();
    const double seconds = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
    check_equal(lateness.size(), result.size());
    result.record("cpu_ns", 1e9 * seconds / static_cast<double>(result.size()));
    result.percentiles(lateness);
}

void lateness_on(const scheduler& timers, sample& result) {
    timers.schedule_after(0s, [] {}).get();
    std::vector<clock::duration> lateness;
    lateness.reserve(result.size());
    future<void> last;
    const auto start = clock::now();
    for (std::size_t i = 0; i < result.size(); ++i) {
        const auto due = nth_deadline(start, i);
        last = timers.schedule_at(due, [&lateness, due] { lateness.push_back(clock::now() - due); });
    }
    record_lateness(result, lateness, [&] { last.get(); });
}

void asio_lateness(sample& result) {
    asio::io_context context;
    std::deque<asio::steady_timer> timers;
    std::vector<clock::duration> lateness;
    lateness.reserve(result.size());
    const auto start = clock::now();
    for (std::size_t i = 0; i < result.size(); ++i) {
        const auto due = nth_deadline(start, i);
        timers.emplace_back(context, due).async_wait([&lateness, due](std::error_code) {
            lateness.push_back(clock::now() - due);
        });
    }
    record_lateness(result, lateness, [&] { context.run(); });
}

long sleeps_of(int who) {
    rusage usage{};
    getrusage(who, &usage);
    return usage.ru_nvcsw;
}

void idle_wake_ups(sample& result) {
    weir_timers timers;
    const auto pending = set_far_timers(timers, 1'000);
    timers.timers.schedule_after(0s, [] {}).get();
    const auto sleeps_of_others = [] { return sleeps_of(RUSAGE_SELF) - sleeps_of(RUSAGE_THREAD); };
    std::this_thread::sleep_for(50ms);
    const long before = sleeps_of_others();
    std::this_thread::sleep_for(std::chrono::milliseconds(result.size()));
    result.record("wake_ups", static_cast<double>(sleeps_of_others() - before));
    check_equal(timers.timers.pending(), pending.size(), "timers pending");
}

void read_the_clock(sample& result) {
    result.repeat(result.size(), [count = result.size()] {
        for (std::size_t i = 0; i < count; ++i) keep(clock::now());
    });
}

template <std::size_t Pending>
void add_cancel_row(const std::string& id, const std::string& how_many) {
    add({.id = id,
         .section = "Timers",
         .title = "Schedule a 30 s timeout and cancel it, with " + how_many + " later timers pending",
         .size = full_size,
         .quick_size = 1'000,
         .contestants = {{"weir", cancel_newest<weir_timers, Pending>},
                         {"Asio", cancel_newest<asio_timers, Pending>},
                         jdk("JDK scheduled pool", "timers pending=" + std::to_string(Pending)),
                         reference("floor", read_the_clock)},
         .targets = {faster(3, "Asio"), level(best_jdk_peer)},
         .note = "The new timer is the earliest, so Asio sets its timerfd each time. It is spared that when each new "
                 "timer is the latest."});
}

const registration rows([] {
    add_cancel_row<1'000>("timer-cancel-1k", "1,000");
    add_cancel_row<1'000'000>("timer-cancel-1m", "1,000,000");
    add({.id = "timer-cancel-oldest",
         .section = "Timers",
         .title = "Schedule a 30 s timeout and cancel the oldest of 1,000",
         .size = full_size,
         .quick_size = 1'000,
         .contestants = {{"weir", cancel_oldest<weir_timers>},
                         {"Asio", cancel_oldest<asio_timers>},
                         reference("floor", read_the_clock)},
         .targets = {level("Asio")}});
    add({.id = "timer-lateness",
         .section = "Timers",
         .title = "From a timer's deadline to the start of its task",
         .size = 400,
         .quick_size = 5,
         .contestants = {{"weir", [](sample& result) { lateness_on(scheduled_pool(1), result); }},
                         {"Asio", asio_lateness},
                         reference("weir, inline executor",
                                   [](sample& result) { lateness_on(scheduler(inline_executor{}), result); })},
         .targets = {level("Asio", "p50_ns"), level("Asio", "p99_ns")},
         .note = "Asio runs a handler on the thread that waited, as weir does with the inline executor. "
                 "With a pool, weir wakes a worker as well."});
    add({.id = "timer-memory",
         .section = "Timers",
         .title = "Memory for each of a million pending timers, with its handle",
         .size = 1'000'000,
         .quick_size = 1'000,
         .contestants = {{"weir", memory_per_timer<weir_timers>}, {"Asio", memory_per_timer<asio_timers>}},
         .targets = {at_most(200, "timer_bytes")},
         .once = true});
    add({.id = "timer-growth",
         .section = "Timers",
         .title = "Memory gained over ten million timers scheduled and cancelled",
         .size = 10'000'000,
         .quick_size = 1'000,
         .contestants = {{"weir", memory_growth<weir_timers>}},
         .targets = {at_most(65'536, "growth_bytes")},
         .once = true});
    add({.id = "timer-idle",
         .section = "Timers",
         .title = "Wake-ups in a second with nothing due",
         .size = 1'000,
         .quick_size = 5,
         .contestants = {{"weir", idle_wake_ups}},
         .targets = {at_most(0, "wake_ups")},
         .once = true});
});

}  // namespace
}  // namespace weir::bench::timer_rows
