// The operations that the simulated primitives are made of.
#include "sim/run.hpp"
#include "sim/trace.hpp"

#include <weir/detail/sys/engine.hpp>

#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <utility>

namespace weir::detail::engine {
namespace {

[[noreturn]] void fail_misuse(run& active, const std::string& deed, site where) noexcept {
    active.fail_here(sim::failure_kind::misuse, active.self().name + " " + deed + " at " + place(where), deed);
}

void check_not_freed(run& active, const void* object, site where) noexcept {
    if (object != nullptr && run_heap::is_freed(object)) fail_misuse(active, "uses freed memory", where);
}

lock_word holder_number(run& active) noexcept {
    return active.self().index + 1U;
}

void acquire(run& active, lock_word& holder) noexcept {
    holder = holder_number(active);
    ++active.self().locks_held;
}

}  // namespace

void reach(op what, const void* object, author by, site where) noexcept {
    run* const active = run::executing();
    if (active == nullptr) return;
    active->reach({what, by, object, where});
    check_not_freed(*active, object, where);
}

void observe(std::uint64_t value, bool changed) noexcept {
    if (run* const active = run::executing()) {
        active->current_step().value = value;
        active->current_step().changed = changed;
    }
}

void touch(const void* object, site where) noexcept {
    if (run* const active = run::executing()) check_not_freed(*active, object, where);
}

void fail_weak_order(site where) noexcept {
    if (run* const active = run::executing()) {
        fail_misuse(*active, "uses an order weaker than seq_cst on one side of a \"write mine, read yours\" pair",
                    where);
    }
}

void lock(lock_word& holder, author by, site where) noexcept {
    reach(op::lock, &holder, by, where);
    if (run* const active = run::executing()) acquire(*active, holder);
}

bool try_lock(lock_word& holder, author by, site where) noexcept {
    run* const active = run::executing();
    if (active == nullptr) return true;
    reach(op::try_lock, &holder, by, where);
    const bool taken = holder == 0;
    if (taken) acquire(*active, holder);
    observe(taken ? 1 : 0, false);
    return taken;
}

void unlock(lock_word& holder, site where) noexcept {
    run* const active = run::executing();
    if (active == nullptr) return;
    check_not_freed(*active, &holder, where);
    if (holder != holder_number(*active)) fail_misuse(*active, "unlocks a mutex that it does not hold", where);
    holder = 0;
    --active->self().locks_held;
}

bool sleep(const void* object, sys::time_point deadline, site where, watched condition) noexcept {
    run* const active = run::executing();
    if (active == nullptr) {
        std::fputs(
            "weir::sim: a thread outside any run would block. Make pools and futures inside the body, and start "
            "threads with sim::thread, not std::thread.\n",
            stderr);
        std::abort();
    }
    if (deadline <= active->now()) return false;
    simulated_thread& self = active->self();
    self.asleep = true;
    self.deadline = deadline;
    self.condition = condition;
    return active->reach({op::resume, self.next.by, object, where}) != timeout_variant;
}

bool wake(op what, const void* object, author by, site where) noexcept {
    run* const active = run::executing();
    if (active == nullptr) return false;
    const std::size_t chosen = active->reach({what, by, object, where});
    if (by == author::user) check_not_freed(*active, object, where);
    std::size_t seen = 0;
    std::uint64_t woken = 0;
    for (const auto& thread : active->threads()) {
        if (!thread->asleep || thread->next.object != object || (what == op::wake_one && seen++ != chosen)) continue;
        thread->asleep = false;
        ++woken;
    }
    observe(woken, woken != 0);
    return woken != 0;
}

void wake_at_once(const void* object) noexcept {
    run* const active = run::executing();
    if (active == nullptr) return;
    for (const auto& thread : active->threads()) {
        if (thread->next.object == object) thread->asleep = false;
    }
}

buffered_store buffer_store() noexcept {
    run* const active = run::executing();
    if (active == nullptr || !active->settings().spurious_wakeups) return {};
    return {active->self().index, active->self().fences};
}

bool is_hidden(buffered_store store) noexcept {
    run* const active = run::executing();
    if (active == nullptr || store.fences == 0 || store.thread == active->self().index) return false;
    const simulated_thread& writer = *active->threads()[store.thread];
    return writer.fences == store.fences && !writer.finished;
}

bool spin_looks(site where) noexcept {
    run* const active = run::executing();
    // A spin is a step of its own only if there is a choice to make.
    if (active == nullptr || !active->settings().spurious_wakeups) return true;
    return active->reach({op::spin, author::weir, active, where}) != spurious_variant;
}

void name_step(const char* name, author by, site where) noexcept {
    run* const active = run::executing();
    if (active == nullptr) return;
    active->self().step_name = name;
    active->self().step_named_at = where;
    active->self().step_named_by = by;
    active->reach({op::named_step, by, name, where});
}

std::size_t start_thread(void (*entry)(void*), void* argument, std::string name, author by, site where) {
    run* const active = run::executing();
    if (active == nullptr) {
        throw std::system_error(std::make_error_code(std::errc::operation_not_permitted),
                                "weir::sim starts threads only inside a run: make the pool or thread in the body");
    }
    if (active->reach({op::start_thread, by, nullptr, where}) == failed_start_variant) {
        throw std::system_error(std::make_error_code(std::errc::resource_unavailable_try_again),
                                "the simulator chose to fail this thread's start");
    }
    // The system's start has no line of its own, so it takes that of the step it belongs to.
    const simulated_thread& starter = active->self();
    const site origin = by == author::weir && starter.step_name != nullptr ? starter.step_named_at : where;
    const std::size_t index = active->add_thread(entry, argument, std::move(name), origin);
    observe(index, true);
    return index;
}

void join(std::size_t thread, author by, site where) {
    run* const active = run::executing();
    if (active == nullptr) return;
    if (thread >= active->threads().size()) fail_misuse(*active, "joins a thread of another run", where);
    if (thread == active->self().index) {
        throw std::system_error(std::make_error_code(std::errc::resource_deadlock_would_occur));
    }
    active->reach({op::join, by, nullptr, where, thread});
}

std::size_t current_thread() noexcept {
    run* const active = run::executing();
    return active != nullptr ? active->self().index : most_threads;
}

sys::time_point now() noexcept {
    const run* const seen = run::visible();
    return seen != nullptr ? seen->now() : run::start_time;
}

sys::time_point deadline_after(std::chrono::duration<long double, std::nano> time) noexcept {
    const sys::time_point from = now();
    if (!(time.count() > 0)) return from;
    return time >= sys::never - from ? sys::never : from + std::chrono::ceil<std::chrono::nanoseconds>(time);
}

void* instance_of(const variable& which) noexcept {
    run* const seen = which.per_thread ? run::executing() : run::visible();
    if (seen != nullptr) return (which.per_thread ? seen->self().locals : seen->globals()).instance_of(which);
    // Never destroyed, like the variables that it stands for.
    thread_local auto* const outside = new variable_set;  // NOLINT(bugprone-unhandled-exception-at-new)
    return outside->instance_of(which);
}

}  // namespace weir::detail::engine
