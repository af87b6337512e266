#include "bodies.hpp"
#include "support/process.hpp"

#include <weir/detail/sys.hpp>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

namespace weir::test {
namespace {

using namespace std::chrono_literals;
using sim::failure_kind;

TEST(Failure, DeadlockNamesWhoHoldsWhat) {
    const auto body = [] {
        sim::mutex left;
        sim::mutex right;
        sim::thread other("other", [&] {
            const std::lock_guard first(right);
            const std::lock_guard second(left);
        });
        {
            const std::lock_guard first(left);
            const std::lock_guard second(right);
        }
        other.join();
    };
    const sim::report result = sim::explore(body, every_schedule);
    ASSERT_TRUE(fails_as(result, failure_kind::deadlock, "main waits for a lock that other holds"));
    EXPECT_NE(result.failure->trace.find("other waits for a lock that main holds at "), std::string::npos);
    EXPECT_EQ(result.failure->trace.find("/c++/"), std::string::npos) << result;
}

TEST(Failure, NotifyBeforeTheWaitIsALostWakeup) {
    const auto body = [] {
        sim::mutex guard;
        sim::condition_variable changed;
        sim::atomic<bool> ready = false;
        sim::thread other([&] {
            ready = true;
            changed.notify_one();
        });
        std::unique_lock held(guard);
        changed.wait(held, [&] { return ready.load(); });
        other.join();
    };
    EXPECT_TRUE(fails_as(sim::explore(body, every_schedule), failure_kind::lost_wakeup));
}

TEST(Failure, StoreWithNoNotifyIsALostWakeup) {
    const auto body = [] {
        sim::atomic<bool> ready = false;
        sim::thread other([&] { ready = true; });
        ready.wait(false);
        other.join();
    };
    EXPECT_TRUE(fails_as(sim::explore(body, every_schedule), failure_kind::lost_wakeup));
}

TEST(Failure, ThreadThatIsNeverJoinedIsLeaked) {
    EXPECT_TRUE(fails_as(sim::explore([] { const sim::thread other([] {}); }), failure_kind::leaked_thread, "neither"));
}

TEST(Failure, DetachedThreadIsLeakedOnlyIfItCannotEnd) {
    EXPECT_FALSE(sim::explore([] { sim::thread([] { sim::sleep_for(1s); }).detach(); }, {.schedules = 10}).failure);
    const auto blocks = [] { sim::thread([] { sim::atomic<int>().wait(0); }).detach(); };
    EXPECT_TRUE(fails_as(sim::explore(blocks), failure_kind::leaked_thread, "the body has returned"));
    const auto ticks = [] {
        sim::thread([] {
            for (;;) sim::sleep_for(1s);
        }).detach();
    };
    EXPECT_TRUE(fails_as(sim::explore(ticks), failure_kind::leaked_thread, "the body has returned"));
}

TEST(Failure, ExceptionGivesItsTypeAndText) {
    EXPECT_TRUE(fails_as(sim::explore([] { throw std::range_error("too far"); }), failure_kind::exception,
                         "std::range_error: too far"));
    EXPECT_TRUE(fails_as(sim::explore([] { throw 7; }), failure_kind::exception, "of type int"));
}

TEST(Failure, OperationOnFreedMemoryIsAMisuse) {
    const auto body = [] {
        auto done = std::make_unique<sim::atomic<bool>>();
        sim::thread other([flag = done.get()] {
            flag->store(true);
            flag->notify_one();
        });
        done->wait(false);
        done.reset();
        other.join();
    };
    EXPECT_TRUE(fails_as(sim::explore(body, every_schedule), failure_kind::misuse, "freed memory"));
}

TEST(Failure, UnlockingAFreeMutexIsAMisuse) {
    EXPECT_TRUE(fails_as(sim::explore([] { sim::mutex().unlock(); }), failure_kind::misuse, "does not hold"));
}

TEST(Failure, WeakOrderOnAPairedVariableIsAMisuse) {
    const auto body = [] { detail::sys::paired<int>().store(1, std::memory_order_release); };
    EXPECT_TRUE(fails_as(sim::explore(body), failure_kind::misuse, "weaker than seq_cst"));
}

int recurse(int depth) {
    volatile int kept = depth;
    const auto memory = std::make_unique<int>(depth);
    return depth < 0 ? 0 : recurse(depth + 1) + kept;
}

TEST(Failure, CrashFailsTheRunAndNotTheProcess) {
    const auto null_pointer = [] {
        int* volatile nowhere = nullptr;
        *nowhere = 1;
    };
    const auto terminate = [] { [](auto fail) noexcept { fail(); }([] { throw std::runtime_error("oops"); }); };
    EXPECT_TRUE(fails_as(sim::explore(null_pointer), failure_kind::crashed, "bad address"));
    EXPECT_TRUE(fails_as(sim::explore([] { std::abort(); }), failure_kind::crashed, "abort"));
    EXPECT_TRUE(fails_as(sim::explore(terminate), failure_kind::crashed, "std::terminate"));
    EXPECT_TRUE(fails_as(sim::explore([] { recurse(0); }), failure_kind::crashed, "overflowed its stack"));
    EXPECT_TRUE(fails_as(sim::explore(lost_update), failure_kind::check_failed));
}

TEST(FailureDeathTest, CrashOutsideARunStillEndsTheProcess) {
    ASSERT_TRUE(sim::explore(lost_update).failure);
    EXPECT_EXIT(std::abort(), testing::KilledBySignal(SIGABRT), "");
}

TEST(Failure, EndlessSpinNamesItsLine) {
    const auto body = [] {
        const sim::atomic<bool> ready = false;
        while (!ready.load()) {
        }
    };
    for (const sim::strategy strategy : {sim::strategy::random, sim::strategy::pct, sim::strategy::exhaustive}) {
        EXPECT_TRUE(
            fails_as(sim::explore(body, {.strategy = strategy}), failure_kind::never_ends, "main still spins at"));
    }
}

TEST(Failure, EndlessStartingOfThreadsIsCutOff) {
    const auto body = [] {
        for (;;) sim::thread([] {}).join();
    };
    EXPECT_TRUE(fails_as(sim::explore(body), failure_kind::never_ends, "more than 1000 threads"));
}

TEST(Failure, LoopWithNoStepIsStuck) {
    const auto body = [] {
        for (volatile bool go_on = true; go_on;) static_cast<void>(std::make_unique<int>());
    };
    EXPECT_TRUE(fails_as(sim::explore(body, {.patience = 40ms}), failure_kind::stuck, "sim::yield()"));
}

TEST(Failure, BlockingOnARealMutexIsStuck) {
    const auto body = [] {
        std::mutex real;
        const std::lock_guard held(real);
        sim::thread("other", [&] { const std::lock_guard again(real); }).join();
    };
    EXPECT_TRUE(fails_as(sim::explore(body, {.patience = 40ms}), failure_kind::stuck, "sim::mutex"));
}

TEST(Failure, BodyThatChangesBetweenRunsIsNotDeterministic) {
    for (const sim::strategy strategy : {sim::strategy::random, sim::strategy::pct, sim::strategy::exhaustive}) {
        int runs = 0;
        const auto body = [&] {
            if (++runs % 3 == 0) sim::yield();
            static_cast<void>(sim::choose(50));
        };
        EXPECT_TRUE(fails_as(sim::explore(body, {.strategy = strategy}), failure_kind::nondeterministic));
    }
}

TEST(Failure, FailureThatDoesNotRepeatIsNotDeterministic) {
    int runs = 0;
    EXPECT_TRUE(fails_as(sim::explore([&] { sim::check(++runs != 20, "twentieth"); }), failure_kind::nondeterministic,
                         "twentieth"));
}

TEST(Failure, TraceIsSimplifiedAndGivesThreadFileAndLine) {
    for (std::uint64_t seed = 1; seed <= 10; ++seed) {
        const sim::failure found = sim::explore(lost_update, {.seed = seed}).failure.value();
        std::size_t switches = 0;
        for (std::size_t i = 1; i < found.steps.size(); ++i) {
            if (found.steps[i].thread != found.steps[i - 1].thread) ++switches;
        }
        EXPECT_EQ(switches, 2U) << found.trace;
        EXPECT_NE(found.trace.find("other  store -> 1"), std::string::npos) << found.trace;
        EXPECT_NE(found.trace.find("bodies.hpp:" + std::to_string(found.steps.back().where.line())), std::string::npos);
    }
}

TEST(Failure, BadOptionsAreNamed) {
    EXPECT_THROW(static_cast<void>(sim::explore({})), std::invalid_argument);
    for (const sim::options& bad : {sim::options{.strategy = static_cast<sim::strategy>(9)},  // NOLINT(*EnumCast*)
                                    sim::options{.preemptions = ~0U}, sim::options{.schedules = 0},
                                    sim::options{.max_steps = 0}, sim::options{.patience = 0ms}}) {
        EXPECT_THROW(static_cast<void>(sim::explore(lost_update, bad)), std::invalid_argument);
    }
    EXPECT_TRUE(fails_as(sim::explore([] { static_cast<void>(sim::explore(lost_update)); }), failure_kind::exception,
                         "inside a run"));
    EXPECT_THROW(sim::check(false), std::logic_error);
    EXPECT_THROW(sim::thread([] {}), std::system_error);
}

TEST(Threads, EachHasItsOwnErrnoAndCurrentException) {
    const auto handle = [](int own) {
        try {
            throw int{own};
        } catch (int) {
            errno = own;
            sim::yield();
            sim::check(errno == own);
            try {
                throw;
            } catch (const int again) {
                sim::check(again == own);
            }
        }
    };
    const auto body = [&] {
        sim::thread other([&] { handle(1); });
        handle(2);
        other.join();
    };
    EXPECT_TRUE(passes_completely(sim::explore(body, every_schedule)));
}

TEST(Memory, BlocksOfEverySizeAreAlignedAndApart) {
    const auto body = [] {
        for (const std::size_t alignment : {16U, 64U, 4096U, 8192U}) {
            for (std::size_t size = 1; size < 200'000; size += 1 + size / 5) {
                const std::align_val_t aligned{alignment};
                const std::array blocks = {::operator new(size, aligned), ::operator new(size, aligned)};
                const auto first = reinterpret_cast<std::uintptr_t>(blocks[0]);
                const auto second = reinterpret_cast<std::uintptr_t>(blocks[1]);
                sim::check((first | second) % alignment == 0 && std::min(first - second, second - first) >= size);
                for (void* block : blocks) ::operator delete(block, aligned);
            }
        }
    };
    EXPECT_FALSE(sim::explore(body, {.schedules = 1}).failure);
}

TEST(Memory, FailedRunsAreReclaimedButNotWhatOutlivesThem) {
    std::vector<std::unique_ptr<std::string>> kept;
    const auto body = [&] {
        const std::vector<char> dropped(50'000, 'x');
        kept.push_back(std::make_unique<std::string>(40, 'k'));
        sim::check(false);
    };
    const auto fail_often = [&] { return sim::explore(body, {.schedules = 1000, .keep_going = true}).failures; };
    ASSERT_EQ(fail_often(), 1000U);
    const std::size_t before = resident_bytes();
    ASSERT_EQ(fail_often(), 1000U);
    EXPECT_LT(resident_bytes(), before + 10'000'000) << "the runs dropped 50 MB";
    for (const auto& text : kept) ASSERT_EQ(*text, std::string(40, 'k'));
}

}  // namespace
}  // namespace weir::test
