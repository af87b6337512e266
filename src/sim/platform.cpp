// The operating system, as a simulated run sees it. It is the same on every machine, so that a schedule is too.
#include "sys/platform.hpp"
#include "sys/untimed_spell.hpp"

#include "sim/run.hpp"

namespace weir::detail::sys {
namespace {

class simulated_joinable final : public joinable {
public:
    simulated_joinable(void (*entry)(void*), void* argument)
        : index_(engine::start_thread(entry, argument, {}, engine::author::weir, engine::site::current())) {}

    void join() override { engine::join(index_, engine::author::weir, engine::site::current()); }
    void detach() noexcept override {}

private:
    std::size_t index_;
};

constinit const stat_counter<std::uint32_t> no_forks = 0;

}  // namespace

std::unique_ptr<joinable> start_thread(void (*entry)(void*), void* argument, std::size_t /*stack_size*/) {
    return std::make_unique<simulated_joinable>(entry, argument);
}

thread_traits current_thread_traits() {
    return {};
}

void set_thread_name(const std::string& name) noexcept {
    if (engine::run* const active = engine::run::executing()) active->self().name = name;
}

void set_affinity(const std::vector<int>& /*cpus*/) {}
void set_nice(int /*nice*/) {}
void set_scheduling(scheduling /*wanted*/) {}
void set_blocked_signals(const std::vector<int>& /*signals*/) noexcept {}

std::unique_ptr<standby_lease> lease_standby(const std::vector<int>& /*cpus*/) {
    return nullptr;
}

untimed_spell::~untimed_spell() {}  // NOLINT(modernize-use-equals-default): the declaration is shared
void untimed_spell::try_begin(time_point /*time*/) noexcept {}

process_settings refresh_standby() {
    return {};
}

thread_limits limits() noexcept {
    return {.longest_name = 255, .smallest_stack = 16'384, .cpus = 1'024, .highest_signal = 64};
}

// One more than the index, since 0 stands for a thread that has not begun.
std::int64_t thread_id() noexcept {
    return static_cast<std::int64_t>(engine::current_thread()) + 1;
}

std::optional<thread_usage> usage_of(std::int64_t /*thread*/) noexcept {
    return std::nullopt;
}

process_identity::process_identity() : forks_(&no_forks), forks_at_birth_(0) {}

void on_fork_in_child(void (* /*reset*/)()) {}

bool on_exit_or_unload(void (* /*call*/)()) noexcept {
    return false;
}

bool other_threads_killed() noexcept {
    return false;
}

void discard_pages(void* /*memory*/, std::size_t /*size*/) noexcept {}

time_point quick_now() noexcept {
    return now();
}

// A body runs thousands of times. One that cares about errors sets on_error.
void log_line(std::string_view /*line*/) noexcept {}

}  // namespace weir::detail::sys
