#include "bodies.hpp"
#include "sim/schedule.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

namespace weir::test {
namespace {

using namespace std::chrono_literals;
using sim::failure_kind;

sim::failure lost_update_failure() {
    return sim::explore(lost_update).failure.value();
}

TEST(Replay, GivesTheSameTrace) {
    const sim::failure found = lost_update_failure();
    const sim::report again = sim::replay(lost_update, found.schedule);
    EXPECT_EQ(again.schedules, 1U);
    EXPECT_EQ(again.failure.value().trace, found.trace);
}

TEST(Replay, IgnoresWhiteSpaceFromACopyAndPaste) {
    std::string text = lost_update_failure().schedule;
    text.insert(20, "\r\n  ");
    EXPECT_TRUE(fails_as(sim::replay(lost_update, " " + text + "\n"), failure_kind::check_failed));
}

TEST(Replay, RefusesEveryCutAndEveryChangedCharacter) {
    const std::string text = lost_update_failure().schedule;
    for (std::size_t at = 0; at < text.size(); ++at) {
        EXPECT_TRUE(fails_as(sim::replay(lost_update, text.substr(0, at)), failure_kind::bad_schedule));
        for (const char other : {'1', 'Z', '%', '\0'}) {
            std::string changed = text;
            changed[at] = other;
            if (changed == text) continue;
            EXPECT_TRUE(fails_as(sim::replay(lost_update, changed), failure_kind::bad_schedule)) << changed;
        }
    }
}

TEST(Replay, NamesTheCauseOfARefusal) {
    const std::string text = lost_update_failure().schedule;
    const auto refused = [](const std::string& schedule, std::string_view cause) {
        return fails_as(sim::replay(lost_update, schedule), failure_kind::bad_schedule, cause);
    };
    EXPECT_TRUE(refused("", "empty"));
    EXPECT_TRUE(refused("hello", "not a schedule"));
    EXPECT_TRUE(refused(text + "0", "damaged"));

    detail::engine::schedule plan = detail::engine::parse_schedule(text);
    plan.stretches.back().count = 4'000'000'000;
    EXPECT_TRUE(refused(to_text(plan), "out of range"));
    plan = detail::engine::parse_schedule(text);
    ++plan.build;
    EXPECT_TRUE(refused(to_text(plan), "another build"));
}

TEST(Replay, RefusesTheScheduleOfAnotherBody) {
    const std::string text = lost_update_failure().schedule;
    const auto lookalike = [] {
        sim::atomic<int> count = 0;
        sim::thread other([&] { count.store(count.load() + 2); });
        count.store(count.load() + 2);
        other.join();
        sim::check(count.load() > 0);
    };
    EXPECT_TRUE(fails_as(sim::replay([] {}, text), failure_kind::bad_schedule, "another body"));
    EXPECT_TRUE(fails_as(sim::replay(lookalike, text), failure_kind::bad_schedule, "another body"));
}

void take_all_of(sim::stepper& run, std::size_t thread) {
    while (run.threads()[thread].status == sim::thread_status::runnable && !run.finished())
        run.take({.thread = thread});
}

TEST(Stepper, LosesAnUpdateByHand) {
    sim::stepper run(lost_update);
    while (run.history().empty() || run.history().back().operation != "load -> 0") run.take({.thread = 0});
    ASSERT_EQ(run.enabled().size(), 2U);
    take_all_of(run, 1);
    take_all_of(run, 0);
    ASSERT_TRUE(run.finished());
    EXPECT_EQ(run.failure().value().kind, failure_kind::check_failed);
    EXPECT_EQ(sim::stepper(lost_update, run.schedule()).failure().value().trace, run.failure()->trace);
}

TEST(Stepper, RefusesAStepThatIsNotPossibleAndChangesNothing) {
    sim::stepper run(lost_update);
    take_all_of(run, 0);
    EXPECT_EQ(run.threads()[0].waits_for, "other to end");
    const std::string before = run.schedule();
    for (const sim::step& bad :
         {sim::step{.thread = 0}, sim::step{.thread = 1, .variant = 1}, sim::step{.thread = 65'537}}) {
        EXPECT_THROW(run.take(bad), std::invalid_argument);
    }
    EXPECT_EQ(run.schedule(), before);
    EXPECT_THROW(sim::stepper(lost_update, "weir1.oops"), std::invalid_argument);
}

TEST(Stepper, RewindsAndGoesAnotherWay) {
    sim::stepper run(lost_update, lost_update_failure().schedule);
    ASSERT_TRUE(run.failure());
    run.rewind(2);
    EXPECT_EQ(run.history().size(), 2U);
    take_all_of(run, 1);
    take_all_of(run, 0);
    EXPECT_TRUE(run.finished());
    EXPECT_FALSE(run.failure());
}

TEST(Stepper, OffersATimeoutAndMovesTheClock) {
    sim::stepper run([] { sim::sleep_for(5s); });
    take_all_of(run, 0);
    EXPECT_EQ(run.threads()[0].timeout_in, 5s);
    ASSERT_EQ(run.enabled().at(0).kind, sim::step_kind::timeout);
    run.take(run.enabled().front());
    EXPECT_EQ(run.elapsed(), 5s);
    EXPECT_TRUE(run.finished());
}

TEST(Stepper, NamedStrideStopsBeforeTheNextName) {
    int done = 0;
    sim::stepper run([&] {
        sim::atomic<int> count = 0;
        sim::name_step("first");
        done = ++count + ++count;
        sim::name_step("second");
        done = 0;
    });
    run.take(run.enabled().front(), sim::stride::named_step);
    EXPECT_EQ(run.enabled().front().name, "first");
    run.take(run.enabled().front(), sim::stride::named_step);
    EXPECT_EQ(run.enabled().front().name, "second");
    EXPECT_EQ(done, 3);
}

TEST(Stepper, UnfinishedRunSurvivesTheReclaimingOfOthers) {
    sim::stepper run([] {
        const std::string own(100, 'o');
        sim::yield();
        sim::check(own == std::string(100, 'o'));
    });
    run.take({.thread = 0});
    const auto wasteful = [] {
        const std::vector<char> dropped(100'000);
        sim::check(false);
    };
    ASSERT_EQ(sim::explore(wasteful, {.schedules = 400, .keep_going = true}).failures, 400U);
    take_all_of(run, 0);
    EXPECT_FALSE(run.failure());
}

}  // namespace
}  // namespace weir::test
