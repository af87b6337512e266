// A service with a heartbeat and two delayed jobs, which stops cleanly on SIGTERM or Ctrl-C.

#include <weir/scheduler.hpp>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <string>

using namespace std::chrono_literals;

namespace {

void say(const std::string& line) {
    std::puts(line.c_str());
    std::fflush(stdout);
}

/// Threads that start later inherit the mask, so only sigwait() sees these signals.
sigset_t block_stop_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    return signals;
}

const char* outcome(const weir::future<void>& job) {
    return job.status() == weir::task_status::succeeded ? "done" : "cancelled";
}

}  // namespace

int main() {
    const sigset_t stop_signals = block_stop_signals();
    weir::scheduler timers = weir::scheduled_pool(2, "service");

    say("running; stop me with SIGTERM or Ctrl-C");
    const weir::periodic heartbeat =
        timers.schedule_at_fixed_rate(0s, 250ms, [beat = 0]() mutable { say("heartbeat " + std::to_string(++beat)); });
    const weir::future<void> warm_up = timers.schedule_after(600ms, [] { say("the cache is warm"); });
    const weir::future<void> report = timers.schedule_after(24h, [] { say("the daily report is sent"); });

    int received = 0;
    sigwait(&stop_signals, &received);

    timers.close();  // cancels what is not yet due, and waits for what is running
    say("stopped after " + std::to_string(heartbeat.runs()) + " heartbeats; warm-up " + outcome(warm_up) +
        ", daily report " + outcome(report));
}
