// One run of a body: its threads, the steps that are possible now, and the steps taken so far.
//
// A thread stands suspended just before an operation. Taking its step resumes it: it does that operation, runs on to
// the next one, and suspends there. So "the host", the real stack that called the simulator, makes every choice.
#pragma once

#include "sim/fiber.hpp"
#include "sim/heap.hpp"
#include "sim/schedule.hpp"
#include "sim/spin_watch.hpp"

#include <weir/detail/sys/engine.hpp>
#include <weir/sim/explore.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace weir::detail::engine {

struct operation {
    op what = op::begin;
    author by = author::weir;
    const void* object = nullptr;
    site where = {};
    std::size_t argument = 0;  ///< for a join, the thread; for a choice, how many ways there are
};

/// The variants of a step other than the plain one, which is 0.
inline constexpr std::uint16_t timeout_variant = 1, failed_start_variant = 1, spurious_variant = 2;

struct choice : turn {
    sim::step_kind kind = sim::step_kind::proceed;
    bool unlikely = false;  ///< an early timeout or a fault, which no run needs in order to end
    engine::pace pace = pace::busy;
};

struct taken_step {
    choice chosen;
    operation done;
    const char* name = nullptr;
    site named_at = {};
    bool begins_name = false;
    bool changed = false;  ///< whether another thread could tell that it happened
    std::uint64_t value = unprintable;
};

/// The instances of per-thread or per-run variables.
class variable_set {
public:
    variable_set() = default;
    variable_set(const variable_set&) = delete;
    variable_set& operator=(const variable_set&) = delete;
    ~variable_set() {
        for (const auto& [which, instance] : instances_) which->destroy(instance);
    }

    void* instance_of(const variable& wanted) {
        for (const auto& [which, instance] : instances_) {
            if (which == &wanted) return instance;
        }
        return instances_.emplace_back(&wanted, wanted.make()).second;
    }

private:
    std::vector<std::pair<const variable*, void*>> instances_;
};

struct simulated_thread {
    std::uint16_t index = 0;
    std::string name;
    void (*entry)(void*) = nullptr;
    void* argument = nullptr;
    std::optional<fiber> stack;
    variable_set locals;

    operation next;
    const char* step_name = nullptr;
    site step_named_at;
    author step_named_by = author::weir;
    spin_watch spins;
    std::uint64_t fences = 1;  ///< grows whenever its store buffer would be empty
    int locks_held = 0;
    bool finished = false;

    bool asleep = false;
    sys::time_point deadline = sys::never;
    watched condition;
};

struct verdict {
    sim::failure_kind kind;
    std::string message;
    std::string detail = {};  ///< tells two failures of one kind apart, and is the same under any schedule
};

class run {
public:
    static constexpr sys::time_point start_time{std::chrono::hours(1)};

    /// `body` must outlive the run.
    run(const std::function<void()>& body, const sim::options& how);
    run(const run&) = delete;
    run& operator=(const run&) = delete;
    ~run();

    // For the host.

    /// Empty once the run has ended.
    [[nodiscard]] std::span<const choice> choices() const noexcept { return choices_; }
    [[nodiscard]] const choice* find(turn wanted) const noexcept;
    void take(choice chosen);

    [[nodiscard]] bool finished() const noexcept { return choices_.empty(); }
    [[nodiscard]] const std::optional<verdict>& failure() const noexcept { return failure_; }
    [[nodiscard]] const sim::options& settings() const noexcept { return how_; }
    [[nodiscard]] const std::vector<taken_step>& history() const noexcept { return history_; }
    [[nodiscard]] std::vector<stretch> stretches() const;
    [[nodiscard]] std::uint32_t fingerprint() const noexcept { return static_cast<std::uint32_t>(fingerprint_); }
    [[nodiscard]] std::size_t last_thread() const noexcept { return self_->index; }
    [[nodiscard]] const std::vector<std::unique_ptr<simulated_thread>>& threads() const noexcept { return threads_; }
    [[nodiscard]] sys::time_point now() const noexcept { return now_; }

    /// Whether the thread's next operation must wait for another thread, or for time.
    [[nodiscard]] bool is_blocked(const simulated_thread& thread) const noexcept;

    /// While one exists, the calling thread sees the run's variables and clock, and no primitive blocks or switches.
    class [[nodiscard]] inspection {
    public:
        explicit inspection(run& subject) noexcept;
        inspection(const inspection&) = delete;
        inspection& operator=(const inspection&) = delete;
        ~inspection();
    };

    // For the simulated threads.

    /// The run whose thread is calling, if any.
    static run* executing() noexcept;
    /// The same, or the run under inspection.
    static run* visible() noexcept;
    static std::uint64_t steps_on_this_thread() noexcept;

    [[nodiscard]] simulated_thread& self() noexcept { return *self_; }
    [[nodiscard]] taken_step& current_step() noexcept { return history_.back(); }
    [[nodiscard]] variable_set& globals() noexcept { return globals_; }

    /// Returns when it is the caller's turn to do `next`, with the variant that was chosen.
    std::uint16_t reach(const operation& next) noexcept;
    std::size_t add_thread(void (*entry)(void*), void* argument, std::string name, site where);
    [[noreturn]] void fail_here(sim::failure_kind kind, std::string message, std::string detail = {}) noexcept;

    /// The same from a signal handler. `cause` follows the thread's name.
    [[noreturn]] void interrupt(sim::failure_kind kind, const char* cause) noexcept;

private:
    static void thread_main(void* erased);

    [[nodiscard]] bool shares_named_step(const operation& next) const noexcept;
    [[nodiscard]] std::size_t ways_to_proceed(const operation& next) const noexcept;
    void begin_step(const choice& chosen);
    void execute() noexcept;
    void end_step();
    void watch_for_spins(const taken_step& step) noexcept;
    void list_choices();
    bool list_thread_choices(simulated_thread& thread);
    bool list_settlers();
    bool list_timeouts(bool all_blocked);

    run_heap heap_;  // first, so that it outlives the members that hold its blocks
    const std::function<void()>& body_;
    sim::options how_;
    variable_set globals_;
    std::vector<std::unique_ptr<simulated_thread>> threads_;
    simulated_thread* self_ = nullptr;
    std::size_t streak_ = 0;  // how many steps in a row self_ has taken
    sys::time_point now_ = start_time;
    std::vector<choice> choices_;
    std::vector<taken_step> history_;
    std::uint64_t fingerprint_ = 1;
    std::optional<verdict> failure_;
    const char* interruption_ = nullptr;
    sim::failure_kind interruption_kind_ = sim::failure_kind::crashed;
};

/// The type and text of the exception being handled.
std::string describe_current_exception();

/// Throws std::invalid_argument, naming the field and its value.
void validate(const std::function<void()>& body, const sim::options& how);

}  // namespace weir::detail::engine
