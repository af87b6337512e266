#include "sim/trace.hpp"

#include "sim/diagnosis.hpp"

#include <algorithm>
#include <array>
#include <iomanip>
#include <ostream>
#include <sstream>

namespace weir::detail::engine {
namespace {

constexpr std::size_t most_trace_lines = 50;

std::string_view verb(op what) {
    switch (what) {
        case op::begin: return "begin";
        case op::named_step: return "go on";
        case op::load: return "load";
        case op::store: return "store";
        case op::update: return "update";
        case op::compare_exchange: return "compare-and-swap";
        case op::lock: return "lock";
        case op::try_lock: return "try to lock";
        case op::unlock: return "unlock";
        case op::wait: return "wait";
        case op::resume: return "wake up";
        case op::wake_one: return "wake one";
        case op::wake_all: return "wake all";
        case op::start_thread: return "start a thread";
        case op::join: return "join";
        case op::yield: return "yield";
        case op::choose: return "choose";
        case op::settle: return "settle";
        case op::spin: return "spin";
        case op::request_stop: return "request a stop";
        case op::watch_stop: return "watch for a stop";
    }
    return {};
}

std::string number_text(std::uint64_t value) {
    const auto as_signed = static_cast<std::int64_t>(value);
    if (as_signed > -0x10'0000 && as_signed < 0x10'0000) return std::to_string(as_signed);
    std::ostringstream out;
    out << "0x" << std::hex << value;
    return out.str();
}

std::string operation_text(const run& subject, const taken_step& step) {
    const op what = step.done.what;
    switch (step.chosen.kind) {
        case sim::step_kind::timeout: return "time out";
        case sim::step_kind::spurious_wakeup: return what == op::spin ? "give up spinning" : "wake up for no reason";
        case sim::step_kind::failed_start: return "fail to start a thread";
        case sim::step_kind::proceed: break;
    }
    std::string text(verb(what));
    if (what == op::join) return text + " " + subject.threads()[step.done.argument]->name;
    if (step.value == unprintable) return text;
    if (what == op::start_thread) return "start " + subject.threads()[step.value]->name;
    if (what == op::wake_one || what == op::wake_all) return step.changed ? text : text + " (nobody waits)";
    if (what == op::try_lock) return step.value != 0 ? text : text + " (it is held)";
    if (what == op::compare_exchange && !step.changed) text += " (no change)";
    return text + " -> " + number_text(step.value);
}

sim::step describe_step(const run& subject, const taken_step& step) {
    return {.thread = step.chosen.thread,
            .variant = step.chosen.variant,
            .kind = step.chosen.kind,
            .thread_name = subject.threads()[step.chosen.thread]->name,
            .name = step.name != nullptr ? step.name : "",
            .begins_name = step.begins_name,
            .operation = operation_text(subject, step),
            .where = step.named_at};
}

// Of weir's own operations, a trace shows those that begin a named step or stand next to a switch.
bool is_worth_showing(const std::vector<taken_step>& history, std::size_t at) {
    const taken_step& step = history[at];
    if (step.begins_name || step.done.by == author::user || step.chosen.kind != sim::step_kind::proceed) return true;
    if (at + 1 == history.size()) return true;
    return at != 0 &&
           (history[at - 1].chosen.thread != step.chosen.thread || history[at + 1].chosen.thread != step.chosen.thread);
}

void write_steps(std::ostream& out, const run& subject, const std::vector<sim::step>& steps) {
    std::vector<std::array<std::string, 4>> rows;
    std::size_t at = steps.size();
    while (at != 0 && rows.size() < most_trace_lines) {
        if (!is_worth_showing(subject.history(), --at)) continue;
        const sim::step& step = steps[at];
        rows.push_back({std::to_string(at + 1), step.thread_name, step.begins_name ? step.name : step.operation,
                        place(step.where)});
    }
    if (at > 1) out << "  (" << at << " earlier steps are in failure::steps)\n";
    const auto width = [&](std::size_t column) {
        std::size_t widest = 0;
        for (const auto& row : rows) widest = std::max(widest, row[column].size());
        return std::setw(static_cast<int>(widest));
    };
    std::reverse(rows.begin(), rows.end());
    for (const auto& row : rows) {
        out << "  " << std::right << width(0) << row[0] << "  " << std::left << width(1) << row[1] << "  " << width(2)
            << row[2] << "  " << row[3] << '\n';
    }
}

void write_blocked_threads(std::ostream& out, const run& subject) {
    for (const auto& thread : subject.threads()) {
        if (thread->finished || !subject.is_blocked(*thread)) continue;
        out << thread->name << " waits for " << awaited_by(subject, *thread) << " at " << place(thread->next.where)
            << '\n';
    }
}

}  // namespace

std::string place(site where) {
    std::string_view file = where.file_name();
    if (file.empty()) return "the start of the body";
    while (file.starts_with("../")) file.remove_prefix(3);
    return std::string(file) + ':' + std::to_string(where.line());
}

sim::step describe(const run& subject, const choice& possible) {
    const simulated_thread& thread = *subject.threads()[possible.thread];
    return describe_step(subject, {.chosen = possible,
                                   .done = thread.next,
                                   .name = thread.step_name,
                                   .named_at = thread.next.where,
                                   .begins_name = thread.next.what == op::named_step,
                                   .value = thread.next.what == op::choose ? possible.variant : unprintable});
}

std::vector<sim::step> describe_history(const run& subject) {
    std::vector<sim::step> steps;
    steps.reserve(subject.history().size());
    for (const taken_step& step : subject.history()) steps.push_back(describe_step(subject, step));
    return steps;
}

std::string schedule_text(const run& subject) {
    return to_text({build_id(), subject.fingerprint(), subject.settings(), subject.stretches()});
}

sim::failure describe_failure(const run& subject, const verdict& cause) {
    sim::failure result{.kind = cause.kind,
                        .message = std::string(sim::to_string(cause.kind)) + ": " + cause.message,
                        .schedule = schedule_text(subject),
                        .steps = describe_history(subject)};
    std::ostringstream out;
    out << result.message << '\n';
    write_steps(out, subject, result.steps);
    write_blocked_threads(out, subject);
    out << "schedule: " << result.schedule << '\n';
    result.trace = out.str();
    return result;
}

}  // namespace weir::detail::engine

namespace weir::sim {

std::string_view to_string(failure_kind kind) noexcept {
    switch (kind) {
        case failure_kind::check_failed: return "check failed";
        case failure_kind::exception: return "exception";
        case failure_kind::deadlock: return "deadlock";
        case failure_kind::lost_wakeup: return "lost wake-up";
        case failure_kind::stranded_task: return "stranded task";
        case failure_kind::leaked_thread: return "leaked thread";
        case failure_kind::misuse: return "misuse";
        case failure_kind::crashed: return "crash";
        case failure_kind::never_ends: return "never ends";
        case failure_kind::stuck: return "stuck";
        case failure_kind::nondeterministic: return "not deterministic";
        case failure_kind::bad_schedule: return "bad schedule";
    }
    return "unknown";
}

std::ostream& operator<<(std::ostream& out, const report& result) {
    out << result.schedules << (result.schedules == 1 ? " schedule, " : " schedules, ") << result.failures
        << " failed; " << (result.complete ? "the search was complete within its bound\n" : "not a complete search\n");
    if (result.failure) out << result.failure->trace;
    return out;
}

}  // namespace weir::sim
