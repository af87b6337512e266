#include "sim/run.hpp"

#include "sim/diagnosis.hpp"
#include "sim/trace.hpp"

#include <boost/core/demangle.hpp>

#include <cxxabi.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <typeinfo>
#include <utility>

namespace weir::detail::engine {
namespace {

constexpr std::size_t hogging_at = 500;

// Signal handlers read these two, on the thread that writes them.
constinit thread_local std::atomic<run*> executing_run = nullptr;
constinit thread_local std::atomic<std::uint64_t> steps_taken = 0;
constinit thread_local run* inspected_run = nullptr;

// Whether the operation can be one look of a polling loop.
bool may_be_a_look(op what) noexcept {
    return what != op::begin && what != op::resume && what != op::start_thread && what != op::join &&
           what != op::settle;
}

bool only_reads(const operation& next) noexcept {
    return next.by == author::weir && (next.what == op::load || next.what == op::named_step || next.what == op::spin);
}

}  // namespace

run::run(const std::function<void()>& body, const sim::options& how) : body_(body), how_(how) {
    history_.reserve(256);
    add_thread([](void* erased) { static_cast<run*>(erased)->body_(); }, this, "main", {});
    self_ = threads_.front().get();
    list_choices();
}

run::~run() {
    if (finished() && !failure_) heap_.mark_ended_well();
}

run* run::executing() noexcept {
    return executing_run.load(std::memory_order_relaxed);
}

run* run::visible() noexcept {
    run* const active = executing();
    return active != nullptr ? active : inspected_run;
}

std::uint64_t run::steps_on_this_thread() noexcept {
    return steps_taken.load(std::memory_order_relaxed);
}

run::inspection::inspection(run& subject) noexcept {
    inspected_run = &subject;
}

run::inspection::~inspection() {
    inspected_run = nullptr;
}

const choice* run::find(turn wanted) const noexcept {
    const auto found = std::ranges::find_if(choices_, [&](const turn& possible) { return possible == wanted; });
    return found == choices_.end() ? nullptr : &*found;
}

std::vector<stretch> run::stretches() const {
    std::vector<stretch> result;
    for (const taken_step& step : history_) {
        const turn& taken = step.chosen;
        if (result.empty() || result.back().taken != taken) result.push_back({taken, 0});
        ++result.back().count;
    }
    return result;
}

void run::take(choice chosen) {
    begin_step(chosen);
    execute();
    end_step();
    list_choices();
}

void run::begin_step(const choice& chosen) {
    streak_ = self_->index == chosen.thread ? streak_ + 1 : 1;
    self_ = threads_[chosen.thread].get();
    self_->asleep = false;
    if (chosen.kind == sim::step_kind::timeout) {
        now_ = std::max(now_, self_->deadline);
        for (const auto& thread : threads_) thread->spins.time_passed();
    }
    history_.push_back({.chosen = chosen,
                        .done = self_->next,
                        .name = self_->step_name,
                        .named_at = self_->next.where,
                        .begins_name = self_->next.what == op::named_step});
}

void run::execute() noexcept {
    if (!self_->stack) self_->stack.emplace(thread_main, this);
    steps_taken.store(steps_on_this_thread() + 1, std::memory_order_relaxed);
    run_heap::use(&heap_);
    executing_run.store(this, std::memory_order_relaxed);
    self_->stack->resume();
    executing_run.store(nullptr, std::memory_order_relaxed);
    run_heap::use(nullptr);
}

void run::end_step() {
    const taken_step& step = history_.back();
    const site where = step.done.where;
    fingerprint_ =
        mix(fingerprint_, std::uint64_t{where.line()} << 32U | std::uint64_t{where.column()} << 20U |
                              std::uint64_t{self_->index} << 8U | static_cast<std::uint64_t>(step.done.what));
    watch_for_spins(step);
    if (interruption_ != nullptr) {
        const std::string since = step.done.what == op::begin ? "before its first step" : "after " + place(where);
        failure_ = {interruption_kind_, self_->name + ", " + since + ", " + interruption_, interruption_};
    }
}

void run::watch_for_spins(const taken_step& step) noexcept {
    if (step.changed || !may_be_a_look(step.done.what)) {
        self_->spins.made_progress();
    } else {
        self_->spins.looked(step.done.object, step.done.where, step.done.by);
    }
    if (self_->spins.repeats() != 0) return;
    // What a lock guards is out of sight, so taking one may be news.
    const bool news = step.changed || step.done.what == op::lock || step.done.what == op::unlock;
    for (const auto& other : threads_) other->spins.heard_of(news ? step.done.object : nullptr);
}

bool run::is_blocked(const simulated_thread& thread) const noexcept {
    const operation& next = thread.next;
    switch (next.what) {
        case op::lock: return *static_cast<const lock_word*>(next.object) != 0 && !run_heap::is_freed(next.object);
        case op::join: return !threads_[next.argument]->finished;
        case op::settle: return true;
        default: return thread.asleep;
    }
}

std::size_t run::ways_to_proceed(const operation& next) const noexcept {
    if (next.what == op::choose) return next.argument;
    if (next.what != op::wake_one) return 1;
    const auto sleeps_here = [&](const auto& other) { return other->asleep && other->next.object == next.object; };
    return std::max<std::size_t>(1, static_cast<std::size_t>(std::ranges::count_if(threads_, sleeps_here)));
}

void run::list_choices() {
    choices_.clear();
    if (failure_) return;
    bool all_blocked = true;
    for (const auto& thread : threads_) {
        if (!thread->finished && list_thread_choices(*thread)) all_blocked = false;
    }
    const bool spinning = std::ranges::any_of(choices_, [](const choice& next) { return !next.unlikely; });
    // Checked before time passes, or a keep-alive that ran out would cover for a lost wake-up.
    if (all_blocked) failure_ = find_stranded_task(*this);
    if (all_blocked && list_settlers()) all_blocked = false;
    const bool time_passes = list_timeouts(all_blocked);

    const bool can_go_on = !all_blocked || spinning || time_passes;
    if (!failure_ && !can_go_on) failure_ = explain_standstill(*this);
    if (!failure_ && can_go_on && history_.size() >= how_.max_steps) failure_ = explain_endless_run(*this);
    if (failure_ || !can_go_on) choices_.clear();
}

// Returns whether the thread can make progress without time passing.
bool run::list_thread_choices(simulated_thread& thread) {
    const operation& next = thread.next;
    const auto offer_fault = [&](std::uint16_t variant, sim::step_kind kind) {
        choices_.push_back({{thread.index, variant}, kind, true});
    };
    if (thread.asleep && thread.deadline <= now_) {
        choices_.push_back({{thread.index, timeout_variant}, sim::step_kind::timeout});
        return true;
    }
    if (is_blocked(thread)) {
        ++thread.fences;
        if (thread.asleep && next.object != nullptr && how_.spurious_wakeups) {
            offer_fault(spurious_variant, sim::step_kind::spurious_wakeup);
        }
        return false;
    }

    pace speed = thread.spins.current_pace();
    if (speed == pace::busy && &thread == self_ && streak_ >= hogging_at) speed = pace::hogging;
    const auto ways = static_cast<std::uint16_t>(ways_to_proceed(next));
    for (std::uint16_t variant = 0; variant < ways; ++variant) {
        choices_.push_back({{thread.index, variant}, sim::step_kind::proceed, false, speed});
    }
    if (next.what == op::spin && how_.spurious_wakeups) offer_fault(spurious_variant, sim::step_kind::spurious_wakeup);
    if (next.what == op::start_thread && next.by == author::weir && how_.failing_thread_starts) {
        offer_fault(failed_start_variant, sim::step_kind::failed_start);
    }
    return speed != pace::waiting;
}

bool run::list_settlers() {
    const std::size_t before = choices_.size();
    for (const auto& thread : threads_) {
        if (!thread->finished && thread->next.what == op::settle) choices_.push_back({{thread->index, 0}});
    }
    return choices_.size() != before;
}

// Returns whether time must pass for the run to go on.
bool run::list_timeouts(bool all_blocked) {
    const bool any_step = how_.timeouts == sim::timeouts::any_step;
    if (!all_blocked && !any_step) return false;
    sys::time_point earliest = sys::never;
    for (const auto& thread : threads_) {
        if (thread->asleep) earliest = std::min(earliest, thread->deadline);
    }
    if (earliest == sys::never) return false;
    for (const auto& thread : threads_) {
        if (!thread->asleep || thread->deadline == sys::never || thread->deadline <= now_) continue;
        const bool due = all_blocked && thread->deadline == earliest;
        if (due || any_step) choices_.push_back({{thread->index, timeout_variant}, sim::step_kind::timeout, !due});
    }
    return all_blocked;
}

bool run::shares_named_step(const operation& next) const noexcept {
    const operation& last = history_.back().done;
    if (last.what != op::named_step || last.by != author::weir || next.by != author::weir) return false;
    const bool is_a_choice =
        next.what == op::spin ? how_.spurious_wakeups : next.what == op::start_thread && how_.failing_thread_starts;
    return next.what != op::named_step && !is_a_choice && !is_blocked(*self_) && ways_to_proceed(next) == 1;
}

std::uint16_t run::reach(const operation& next) noexcept {
    self_->next = next;
    // Faults here, on the thread, if the lock's address is bad; the host reads it next.
    if (next.what == op::lock) static_cast<void>(*static_cast<const volatile lock_word*>(next.object));
    if (next.by == author::user && self_->step_named_by == author::weir) self_->step_name = nullptr;
    if (shares_named_step(next)) {
        history_.back().done = next;
    } else {
        self_->stack->suspend();
    }
    if (!only_reads(next)) ++self_->fences;
    self_->next.what = op::yield;  // it is running, so it no longer waits for anything
    return history_.back().chosen.variant;
}

std::size_t run::add_thread(void (*entry)(void*), void* argument, std::string name, site where) {
    const std::size_t index = threads_.size();
    if (index == most_threads) {
        fail_here(sim::failure_kind::never_ends,
                  "the run starts more than " + std::to_string(most_threads) + " threads");
    }
    simulated_thread& added = *threads_.emplace_back(std::make_unique_for_overwrite<simulated_thread>());
    added.index = static_cast<std::uint16_t>(index);
    added.name = name.empty() ? "thread " + std::to_string(index) : std::move(name);
    added.entry = entry;
    added.argument = argument;
    added.next.where = where;
    return index;
}

void run::thread_main(void* erased) {
    run& owner = *static_cast<run*>(erased);
    simulated_thread& thread = owner.self();
    try {
        thread.entry(thread.argument);
    } catch (...) {
        const std::string what = describe_current_exception();
        owner.failure_ = {sim::failure_kind::exception, thread.name + " ended with " + what, what};
    }
    thread.finished = true;
    thread.stack->suspend();
}

void run::fail_here(sim::failure_kind kind, std::string message, std::string detail) noexcept {
    failure_ = {kind, std::move(message), std::move(detail)};
    self_->stack->suspend();
    std::abort();
}

void run::interrupt(sim::failure_kind kind, const char* cause) noexcept {
    interruption_kind_ = kind;
    interruption_ = cause;
    self_->stack->suspend();
    std::abort();
}

std::string describe_current_exception() {
    const std::string type = boost::core::demangle(abi::__cxa_current_exception_type()->name());
    try {
        throw;
    } catch (const std::exception& error) {
        return type + ": " + error.what();
    } catch (...) {
        return "an exception of type " + type;
    }
}

void validate(const std::function<void()>& body, const sim::options& how) {
    if (!body) throw std::invalid_argument("the body is an empty function");
    if (how.schedules == 0U) throw std::invalid_argument("schedules is 0; it must be at least 1");
    if (how.max_steps == 0 || how.max_steps > most_steps) {
        throw std::invalid_argument("max_steps is " + std::to_string(how.max_steps) + "; it must be from 1 to " +
                                    std::to_string(most_steps));
    }
    if (how.preemptions > most_variants) {
        throw std::invalid_argument("preemptions is " + std::to_string(how.preemptions) + "; it must be at most " +
                                    std::to_string(most_variants));
    }
    if (how.patience.count() <= 0) {
        throw std::invalid_argument("patience is " + std::to_string(how.patience.count()) + " ms; it must be positive");
    }
}

}  // namespace weir::detail::engine
