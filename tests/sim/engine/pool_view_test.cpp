#include "bodies.hpp"
#include "support/process.hpp"

#include <weir/thread_pool.hpp>

#include <algorithm>
#include <string>
#include <vector>

namespace weir::test {
namespace {

using namespace std::chrono_literals;

void late_task() {
    thread_pool pool({.name = "W", .core_threads = 0, .max_threads = 1, .keep_alive = 1s});
    pool.execute([] {});
    sim::settle();
    sim::name_step("submit");
    pool.submit([] {}, {.label = "late"}).get();
}

void step_until(sim::stepper& run, std::size_t thread, std::string_view name) {
    while (run.threads().at(thread).step_name != name) run.take({.thread = thread}, sim::stride::named_step);
}

void step_until_blocked(sim::stepper& run, std::size_t thread) {
    while (run.threads().at(thread).status == sim::thread_status::runnable && !run.finished()) {
        run.take({.thread = thread}, sim::stride::named_step);
    }
}

// The worker decides to leave; the task arrives and sees it still counted; the worker goes.
sim::stepper race_the_leaving_worker(const sim::safeguards& safeguards) {
    sim::stepper run(late_task, {.safeguards = safeguards});
    step_until_blocked(run, 0);
    step_until_blocked(run, 1);
    run.take({.thread = 0});
    const std::vector<sim::step> steps = run.enabled();
    run.take(*std::ranges::find(steps, sim::step_kind::timeout, &sim::step::kind), sim::stride::named_step);
    step_until(run, 1, "lower the count");
    step_until_blocked(run, 0);

    const sim::pool_view pool = run.pools().at(0);
    EXPECT_EQ(pool.control_word, 1U);
    EXPECT_EQ(pool.queued, std::vector<std::string>{"late"});
    EXPECT_EQ(pool.workers.at(0).name, "W-1");
    EXPECT_EQ(pool.workers.at(0).thread, 1U);
    while (!run.finished()) run.take(run.enabled().front());
    return run;
}

TEST(PoolStepper, StrandsATaskOnlyWithoutTheLastLook) {
    EXPECT_FALSE(race_the_leaving_worker({}).failure());
    const sim::stepper run = race_the_leaving_worker({.last_look = false});
    EXPECT_EQ(run.failure().value().message, "stranded task: pool \"W\" has 1 task in its queue and no worker");
    EXPECT_EQ(run.pools().at(0).queued.size(), 1U);
    EXPECT_TRUE(fails_as(sim::replay(late_task, run.schedule()), sim::failure_kind::stranded_task));
}

TEST(Memory, StaysFlatWhileEveryRunStrandsATask) {
    const auto strand_often = [](std::uint64_t schedules) {
        const auto body = [] { thread_pool({.core_threads = 0, .max_threads = 1}).submit([] {}).get(); };
        return sim::explore(body, {.schedules = schedules, .safeguards = {.second_look = false}, .keep_going = true})
            .stranded;
    };
    ASSERT_EQ(strand_often(3000), 3000U);
    const std::size_t before = resident_bytes();
    ASSERT_EQ(strand_often(15'000), 15'000U);
    EXPECT_LT(resident_bytes(), before + 2'000'000);
}

TEST(PoolStepper, FailingStartIsAStepToChoose) {
    const auto body = [] { thread_pool({.core_threads = 1}).execute([] {}); };
    EXPECT_FALSE(sim::explore(body, {.schedules = 100}).failure);
    EXPECT_TRUE(
        fails_as(sim::explore(body, {.failing_thread_starts = true}), sim::failure_kind::exception, "rejected_error"));
}

}  // namespace
}  // namespace weir::test
