// Runs the pool's classic races in the simulator, as shipped and with one safeguard off, and prints what happened.
#include <weir/sim.hpp>
#include <weir/thread_pool.hpp>

#include <chrono>
#include <cstdint>
#include <ctime>
#include <functional>
#include <iomanip>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace {

namespace sim = weir::sim;
using namespace std::chrono_literals;

void submit_against_shutdown() {
    weir::thread_pool pool({.name = "W", .core_threads = 1, .max_threads = 2, .queue = weir::queue::bounded(1)});
    sim::thread closer("X", [&] { pool.shutdown(); });
    std::vector<weir::future<void>> accepted;
    for (int i = 0; i < 3; ++i) {
        if (auto result = pool.try_submit([] {})) accepted.push_back(std::move(*result));
    }
    for (weir::future<void>& result : accepted) result.get();
    closer.join();
}

void task_arrives_as_the_last_worker_leaves() {
    weir::thread_pool pool({.name = "W", .core_threads = 0, .max_threads = 1, .keep_alive = 1ms});
    pool.execute([] {});
    sim::settle();
    pool.submit([] {}).get();
}

void first_task_with_core_zero() {
    weir::thread_pool pool({.name = "W", .core_threads = 0, .max_threads = 1});
    pool.submit([] {}).get();
}

void add_a_worker_against_termination() {
    bool terminating = false;
    const auto start = [&](const weir::thread_info& info, weir::task body) {
        sim::check(!terminating, "a worker is added to a pool that is terminating");
        return weir::default_thread_factory(info, std::move(body));
    };
    weir::thread_pool pool({.name = "W", .core_threads = 1, .thread_factory = start, .hooks = {.terminated = [&] {
                                                                                         terminating = true;
                                                                                     }}});
    sim::thread closer("X", [&] { pool.shutdown(); });
    static_cast<void>(pool.try_execute([] {}));
    closer.join();
}

enum class expect { none, all_stranded, some_stranded, any_stranded, added_worker };

struct row {
    std::string_view pool;
    void (*body)();
    sim::safeguards safeguards;
    std::optional<std::uint64_t> random_schedules;  // unset: exhaustive
    expect expected;
};

const std::vector<row> rows = {
    {"as shipped; a submitter, workers and a thread that shuts down",
     submit_against_shutdown,
     {},
     30'000,
     expect::none},
    {"as shipped; the last worker is about to time out as a task arrives",
     task_arrives_as_the_last_worker_leaves,
     {},
     50'000,
     expect::none},
    {"", task_arrives_as_the_last_worker_leaves, {}, {}, expect::none},
    {"without the submitter's second look, core 0",
     first_task_with_core_zero,
     {.second_look = false},
     50'000,
     expect::all_stranded},
    {"without the leaving worker's look",
     task_arrives_as_the_last_worker_leaves,
     {.last_look = false},
     50'000,
     expect::any_stranded},
    {"", task_arrives_as_the_last_worker_leaves, {.last_look = false}, {}, expect::some_stranded},
    {"run state and worker count in two variables",
     add_a_worker_against_termination,
     {.shared_control_word = false},
     {},
     expect::added_worker},
    {"the same race, as shipped", add_a_worker_against_termination, {}, {}, expect::none},
};

constexpr unsigned preemptions = 2;

bool is_as_expected(const row& race, const sim::report& result) {
    if (!race.random_schedules && !result.complete) return false;
    const bool only_stranded = result.failures == result.stranded;
    switch (race.expected) {
        case expect::none: return result.failures == 0;
        case expect::all_stranded: return result.stranded == result.schedules;
        case expect::some_stranded: return only_stranded && result.stranded != 0;
        case expect::any_stranded: return only_stranded;
        case expect::added_worker: return result.failure && result.failure->kind == sim::failure_kind::check_failed;
    }
    return false;
}

std::string outcome(const row& race, const sim::report& result) {
    if (race.body == add_a_worker_against_termination) {
        if (result.failures == 0) return "no worker added to a terminating pool";
        return "a worker added to a terminating pool in " + std::to_string(result.failures);
    }
    std::string text = result.stranded == 0                  ? "none"
                       : result.stranded == result.schedules ? "all"
                                                             : std::to_string(result.stranded);
    text += " stranded";
    if (result.failures != result.stranded)
        text += ", " + std::to_string(result.failures - result.stranded) + " failed otherwise";
    return text;
}

void print_line(std::string_view pool, std::string_view schedules, std::string_view found, std::string_view speed) {
    std::cout << std::left << "| " << std::setw(66) << pool << " | " << std::setw(27) << schedules << " | "
              << std::setw(42) << found << " | " << std::right << std::setw(14) << speed << " |\n"
              << std::flush;
}

sim::report run_and_print(const row& race) {
    const std::clock_t start = std::clock();
    sim::report result =
        sim::explore(race.body, {.strategy = race.random_schedules ? sim::strategy::random : sim::strategy::exhaustive,
                                 .preemptions = preemptions,
                                 .schedules = race.random_schedules,
                                 .safeguards = race.safeguards,
                                 .keep_going = true});
    const double seconds = static_cast<double>(std::clock() - start + 1) / CLOCKS_PER_SEC;
    const char* const search = race.random_schedules ? " random"
                               : result.complete     ? " exhaustive, complete"
                                                     : " exhaustive, cut short";
    print_line(race.pool, std::to_string(result.schedules) + search, outcome(race, result),
               std::to_string(static_cast<std::uint64_t>(static_cast<double>(result.schedules) / seconds)));
    return result;
}

}  // namespace

int main(int count, char** arguments) {
    const bool traces = count == 2 && std::string_view(arguments[1]) == "--traces";
    if (count > 1 && !traces) {
        std::cerr << "usage: weir-races [--traces]\n";
        return 2;
    }

    print_line("pool", "schedules", "found", "per CPU second");
    print_line(std::string(66, '-'), std::string(27, '-'), std::string(42, '-'), std::string(14, '-'));
    std::string notes;
    bool all_as_expected = true;
    for (const row& race : rows) {
        const sim::report result = run_and_print(race);
        const bool expected = is_as_expected(race, result);
        if (!expected) notes += "\nNOT AS EXPECTED: " + outcome(race, result) + '\n';
        if (result.failure && (traces || !expected)) notes += '\n' + result.failure->trace;
        all_as_expected = all_as_expected && expected;
    }
    std::cout << "\nA stranded task is left in a queue that nobody will read. An exhaustive search runs every schedule "
                 "with\nat most "
              << preemptions
              << " preemptions, of which an early timeout is one. --traces shows each bug step by step.\n"
              << notes;
    return all_as_expected ? 0 : 1;
}
