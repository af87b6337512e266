// Replays jdk_traces.txt, which ScheduledOracle.java writes. A scenario is three lines:
//
//     timers  FIRST PERIOD NTH ACTION TARGET  ...    a period of 0 means once; the action is taken on the nth run
//     order ID[:RESULT] ...                          every run, with the result of its action
//     end terminated=BOOL RUNS:FATE ...              for each timer
#include "timer/fixture.hpp"

#include <fstream>
#include <sstream>
#include <string>

namespace weir::test {
namespace {

class jdk_scenario {
public:
    explicit jdk_scenario(const std::string& line) {
        std::istringstream words(line.substr(line.find(' ')));
        for (timer next; words >> next.first >> next.period >> next.nth >> next.action >> next.target; next = {}) {
            const job body = [this, id = timers_.size()] { run(id); };
            if (next.period == 0) {
                next.once = subject_.schedule_after(next.first * 1ms, body).handle();
            } else {
                next.repeating =
                    subject_.schedule_at_fixed_rate(next.first * 1ms, next.period * 1ms, body,
                                                    {.on_missed = missed_runs::catch_up, .stop_on_error = true});
            }
            timers_.push_back(std::move(next));
        }
    }

    std::string play() {
        for (int tick = 0; tick < 100; ++tick) {
            clock_.advance(tick == 0 ? 0ms : 1ms);
            subject_.pool().wait_idle();
        }
        std::string end = "end terminated=" + word(subject_.await_termination(patience));
        for (const timer& each : timers_) end += ' ' + std::to_string(each.runs) + ':' + fate(each);
        return order_ + '\n' + end;
    }

private:
    struct timer {
        int first = 0, period = 0, nth = 0, runs = 0;
        std::string action;
        std::size_t target = 0;
        task_handle once;
        periodic repeating;
    };

    static std::string word(bool value) { return value ? "true" : "false"; }

    static std::string fate(const timer& each) {
        if (each.period != 0) return each.repeating.done() ? "ended" : "pending";
        switch (each.once.status()) {
            case task_status::succeeded: return "succeeded";
            case task_status::failed: return "failed";
            case task_status::cancelled: return "cancelled";
            default: return "pending";
        }
    }

    void run(std::size_t id) {
        timer& self = timers_[id];
        order_ += ' ' + std::to_string(id);
        if (++self.runs != self.nth) return;
        if (self.action == "throw") throws_boom();
        if (self.action == "shutdown") subject_.shutdown();
        if (self.action == "shutdown_now") subject_.shutdown_now();
        if (self.action == "cancel") {
            const timer& target = timers_[self.target];
            constexpr cancel_mode mode = cancel_mode::let_finish;
            order_ += ':' + word(target.period == 0 ? target.once.cancel(mode) : target.repeating.cancel(mode));
        }
        if (self.action == "schedule") {
            const job attempt = [&] { order_ += ':' + word(subject_.schedule_after(1h, nothing).cancel()); };
            if (rejection_of(attempt)) order_ += ":rejected";
        }
    }

    manual_clock clock_;
    std::string order_ = "order";
    std::vector<timer> timers_;
    scheduler subject_{thread_pool({.core_threads = 1, .on_error = error_log().handler()}),
                       {.clock = &clock_, .run_pending_on_shutdown = true}};
};

TEST(Jdk, WithJavasSettingsTheOrderTheRunCountsAndShutdownAreTheJdks) {
    std::ifstream traces(WEIR_JDK_TRACES);
    int scenarios = 0;
    for (std::string timers, order, end; getline(traces, timers) && getline(traces, order) && getline(traces, end);) {
        EXPECT_EQ(jdk_scenario(timers).play(), order.append("\n").append(end)) << timers;
        ++scenarios;
    }
    EXPECT_EQ(scenarios, 60);
}

}  // namespace
}  // namespace weir::test
