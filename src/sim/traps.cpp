#include "sim/traps.hpp"

#include "sim/run.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <exception>
#include <stdexcept>
#include <system_error>
#include <vector>

namespace weir::detail::engine {
namespace {

// Its default action is to do nothing, and debuggers pass it on silently.
constexpr int tick_signal = SIGURG;

// Ticks that are due while the process is stopped merge into one, so a breakpoint or a busy machine uses up only one.
constexpr int ticks_of_patience = 8;

std::array<struct sigaction, NSIG> earlier_actions;
std::terminate_handler earlier_terminate = nullptr;

constinit thread_local std::uint64_t steps_at_last_tick = 0;
constinit thread_local int idle_ticks = 0;

void pass_on(int signal, siginfo_t* details, void* context) {
    const struct sigaction& earlier = earlier_actions[static_cast<std::size_t>(signal)];
    if (earlier.sa_handler != SIG_DFL && earlier.sa_handler != SIG_IGN) {
        if ((earlier.sa_flags & SA_SIGINFO) != 0) {
            earlier.sa_sigaction(signal, details, context);
        } else {
            earlier.sa_handler(signal);
        }
    } else if (signal != tick_signal) {
        sigaction(signal, &earlier, nullptr);
        raise(signal);
    }
}

void on_tick(int signal, siginfo_t* details, void* context) {
    if (details->si_code != SI_TIMER) return pass_on(signal, details, context);
    const std::uint64_t steps = run::steps_on_this_thread();
    idle_ticks = steps == steps_at_last_tick ? idle_ticks + 1 : 0;
    steps_at_last_tick = steps;
    run* const active = run::executing();
    if (active != nullptr && idle_ticks >= ticks_of_patience && !run_heap::in_use()) {
        active->interrupt(sim::failure_kind::stuck,
                          "blocks or loops where the simulator cannot see. Use sim::mutex, sim::condition_variable, "
                          "sim::atomic and sim::sleep_for in place of the standard ones, or put sim::yield() in the "
                          "loop; if it is only slow, raise options::patience");
    }
}

void on_crash(int signal, siginfo_t* details, void* context) {
    run* const active = run::executing();
    if (active == nullptr) return pass_on(signal, details, context);
    const char* cause = "used a bad address, such as a null pointer or one read from freed memory";
    if (signal == SIGABRT) {
        cause = "called abort(), as a failed assert or a double delete does";
    } else if (signal == SIGFPE) {
        cause = "divided by zero";
    } else if (signal == SIGILL) {
        cause = "reached an illegal instruction";
    } else if (active->self().stack->overflows_at(details->si_addr)) {
        cause = "overflowed its stack";
    }
    active->interrupt(sim::failure_kind::crashed, cause);
}

[[noreturn]] void on_terminate() {
    if (run* const active = run::executing()) {
        std::string message = active->self().name + " called std::terminate";
        if (std::current_exception()) message += " over " + describe_current_exception();
        active->fail_here(sim::failure_kind::crashed, std::move(message));
    }
    earlier_terminate();
    std::abort();
}

void install_handler(int signal, void (*handler)(int, siginfo_t*, void*)) {
    struct sigaction action{};
    action.sa_sigaction = handler;
    // A handler that fails a run never returns, so it must leave no signal blocked.
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
    sigaction(signal, &action, &earlier_actions[static_cast<std::size_t>(signal)]);
}

bool install_handlers() {
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) install_handler(signal, on_crash);
    install_handler(tick_signal, on_tick);
    earlier_terminate = std::set_terminate(on_terminate);
    return true;
}

// What each real thread needs: a timer, and a stack for the handlers when a fiber's own is full.
class thread_traps {
public:
    thread_traps() {
        const stack_t ours{.ss_sp = handler_stack_.data(), .ss_flags = 0, .ss_size = handler_stack_.size()};
        sigaltstack(&ours, &earlier_stack_);
    }
    thread_traps(const thread_traps&) = delete;
    thread_traps& operator=(const thread_traps&) = delete;
    ~thread_traps() { sigaltstack(&earlier_stack_, nullptr); }

    void start_ticking(std::chrono::nanoseconds interval) {
        sigevent event{};
        event.sigev_notify = SIGEV_THREAD_ID;
        event.sigev_signo = tick_signal;
        event._sigev_un._tid = gettid();
        if (timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0) {
            throw std::system_error(errno, std::generic_category(), "weir::sim cannot make its watchdog timer");
        }
        const auto seconds = std::chrono::floor<std::chrono::seconds>(interval);
        const timespec period{.tv_sec = seconds.count(), .tv_nsec = (interval - seconds).count()};
        const itimerspec setting{.it_interval = period, .it_value = period};
        timer_settime(timer_, 0, &setting, nullptr);
    }

    void stop_ticking() const noexcept { timer_delete(timer_); }

    static thread_traps& instance() {
        thread_local thread_traps own;
        return own;
    }

private:
    std::vector<std::byte> handler_stack_ = std::vector<std::byte>(std::size_t{128} * 1024);
    stack_t earlier_stack_{};
    timer_t timer_{};
};

}  // namespace

traps::traps(std::chrono::milliseconds patience) {
    if (run::executing() != nullptr) throw std::logic_error("weir::sim cannot start or step a run from inside a run");
    [[maybe_unused]] static const bool installed = install_handlers();
    const std::chrono::nanoseconds limited =
        std::min<std::chrono::milliseconds>(patience, std::chrono::hours(24 * 365));
    thread_traps::instance().start_ticking(limited / ticks_of_patience);
}

traps::~traps() {
    thread_traps::instance().stop_ticking();
}

}  // namespace weir::detail::engine
