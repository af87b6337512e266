// A race of four threads that is too deep for a search, so the stepper leads them to it.
#include "harness.hpp"

#include <weir/thread_pool.hpp>

#include <gtest/gtest.h>

#include <string_view>

namespace weir::test {
namespace {

// One task is queued and another is handed straight to a worker, where it waits for the first.
void queue_one_and_hand_over_another() {
    sim_gate queued_task_ran;
    thread_pool pool({.core_threads = 2});
    pool.prestart_all_core_threads();
    sim::settle();
    pool.execute([] {});  // makes a searcher of one worker
    pool.drain_queue();
    sim::thread submitter("S", [&] { pool.execute([&] { queued_task_ran.open(); }); });
    sim::name_step("change the growth");
    pool.reconfigure({.growth = growth::threads_first});
    pool.submit([&] { queued_task_ran.wait(); }).get();
    submitter.join();
}

bool can_step(const sim::stepper& run, std::size_t thread) {
    return !run.finished() && run.threads().at(thread).status == sim::thread_status::runnable;
}

// Stops early if the thread blocks or ends.
void lead_to(sim::stepper& run, std::size_t thread, std::string_view step = "its end") {
    while (can_step(run, thread) && run.threads().at(thread).step_name != step) {
        run.take({.thread = thread}, sim::stride::named_step);
    }
}

TEST(HandOver, SearcherThatIsHandedATaskAsItParksPassesTheSearchOn) {
    enum : std::size_t { caller, sleeper, searcher, submitter };
    for (int operations = 0; operations < 10; ++operations) {
        sim::stepper run(queue_one_and_hand_over_another);
        for (const std::size_t thread : {caller, sleeper, searcher}) lead_to(run, thread);
        run.take({.thread = caller});
        lead_to(run, caller, "change the growth");
        lead_to(run, submitter, "offer to the queue");
        lead_to(run, caller, "wake a worker");
        lead_to(run, sleeper);
        lead_to(run, searcher, "take a task");
        lead_to(run, searcher, "park");
        ASSERT_EQ(run.threads().at(searcher).step_name, "park");
        lead_to(run, submitter);
        for (int i = 0; i < operations && can_step(run, searcher); ++i) run.take({.thread = searcher});
        lead_to(run, caller);
        while (!run.finished()) run.take(run.enabled().front());
        if (run.failure()) FAIL() << run.failure()->trace;
    }
}

}  // namespace
}  // namespace weir::test
