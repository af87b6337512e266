// Random calls on a random pool, for the combinations that no other exploration names.
#include "choices.hpp"

#include <array>
#include <stdexcept>

namespace weir::test {
namespace {

using namespace std::chrono_literals;

bool coin() {
    return sim::choose(2) == 1;
}

template <std::size_t Size>
std::string one_of(const std::array<const char*, Size>& names) {
    return names[sim::choose(Size)];
}

pool_options random_options() {
    const std::size_t max = 1 + sim::choose(3);
    return {.core_threads = sim::choose(max + 1),
            .max_threads = max,
            .keep_alive = coin() ? 1ms : 1h,
            .allow_core_timeout = coin(),
            .growth = coin() ? growth::threads_first : growth::queue_first,
            .queue = queue_named(one_of(queue_names)),
            .on_overload = policy_named(one_of(policy_names)),
            .replace_worker_on_error = coin()};
}

void random_change(thread_pool& pool) {
    const std::size_t max = 1 + sim::choose(3);
    pool.reconfigure({.core_threads = sim::choose(max + 1),
                      .max_threads = max,
                      .allow_core_timeout = coin(),
                      .growth = coin() ? growth::threads_first : growth::queue_first});
}

void random_call(thread_pool& pool, ledger& tasks) {
    switch (sim::choose(16)) {
        case 0: return random_change(pool);
        case 1: return static_cast<void>(pool.prestart_core_thread());
        case 2: return tasks.note_taken_out(coin() ? pool.drain_queue().size() : pool.purge_cancelled());
        case 3: return coin() ? pool.shutdown() : tasks.note_taken_out(pool.shutdown_now().size());
        case 4: return pool.wait_idle();
        case 5: return coin() ? sim::sleep_for(1s) : sim::settle();
        case 6: return static_cast<void>(tasks.execute_then(pool, [] { throw std::runtime_error("thrown"); }));
        case 7: return static_cast<void>(tasks.execute_then(pool, [&] { ledger::await(tasks.submit(pool)); }));
        case 8: return ledger::await(tasks.submit(pool, {.priority = 1, .expires_after = 1ms}));
        case 9:
        case 10: {
            ledger::entry& job = tasks.submit(pool);
            if (!job.result.valid()) return;
            coin() ? static_cast<void>(job.result.cancel())
                   : tasks.note_taken_out(pool.remove(job.result.handle()) ? 1 : 0);
            return ledger::await(job);
        }
        case 11:
        case 12: return ledger::await(tasks.submit(pool));
        default: tasks.execute(pool);
    }
}

void random_calls() {
    ledger tasks;
    thread_pool pool(tasks.watch(random_options()));
    const auto call_thrice = [&] {
        for (int i = 0; i < 3; ++i) random_call(pool, tasks);
    };
    sim::thread one("A", call_thrice);
    sim::thread two("B", call_thrice);
    call_thrice();
    one.join();
    two.join();
    if (coin()) pool.wait_idle();
    tasks.close_and_audit(pool);
}

TEST(Mixed, RandomCallsKeepTheInvariants) {
    explore_well(random_calls, {.preemptions = {}, .schedules = 4000});
}

TEST(Mixed, RandomCallsKeepTheInvariantsWhenThreadsFailToStart) {
    explore_well(random_calls, {.preemptions = {}, .schedules = 4000, .failing_thread_starts = true});
}

}  // namespace
}  // namespace weir::test
