#include <weir/thread_pool.hpp>

#include <stdexcept>
#include <utility>

#include "pool/pool_core.hpp"

namespace weir {

using detail::core_of;
using detail::deadline_after;

detail::pool_core& detail::core_of(const thread_pool& pool) {
    auto& core = static_cast<pool_core&>(pool.backend());
    core.require_own_process();
    return core;
}

std::uint32_t detail::control_word(const thread_pool& pool) {
    return core_of(pool).state.word.load().bits;
}

thread_pool::thread_pool() : thread_pool(pool_options{}) {}

thread_pool::thread_pool(pool_options options) : core_(detail::pool_core::make(std::move(options))) {}

thread_pool::thread_pool(thread_pool&& other) noexcept = default;

thread_pool& thread_pool::operator=(thread_pool&& other) noexcept {
    if (this == &other) return *this;
    end();
    core_ = std::move(other.core_);
    return *this;
}

thread_pool::~thread_pool() {
    end();
}

void thread_pool::end() noexcept {
    if (core_) static_cast<detail::pool_core&>(*core_).life.disown();
}

void thread_pool::throw_moved_from() {
    throw std::logic_error("weir: this thread_pool was moved from");
}

void thread_pool::shutdown() {
    core_of(*this).life.shutdown();
}

std::vector<task> thread_pool::shutdown_now() {
    return core_of(*this).life.shutdown_now();
}

bool thread_pool::await_termination(duration timeout) {
    return core_of(*this).life.await_termination(deadline_after(timeout));
}

shutdown_report thread_pool::shutdown_gracefully(duration grace, duration after_stop) {
    shutdown();
    if (await_termination(grace)) return {.terminated = true};
    shutdown_report report = {.unrun = shutdown_now()};
    report.terminated = await_termination(after_stop);
    report.still_running = stats().active_threads;
    return report;
}

void thread_pool::close() {
    core_of(*this).life.close();
}

void thread_pool::detach() {
    core_of(*this).life.detach();
}

void thread_pool::wait_idle() {
    core_of(*this).life.wait_idle(detail::sys::never);
}

bool thread_pool::wait_idle_for(duration timeout) {
    return core_of(*this).life.wait_idle(deadline_after(timeout));
}

void thread_pool::reconfigure(const pool_changes& changes) {
    core_of(*this).reconfigure(changes);
}

bool thread_pool::prestart_core_thread() {
    return core_of(*this).workers.prestart_core_thread();
}

std::size_t thread_pool::prestart_all_core_threads() {
    // Bounded, since workers that time out as fast as they start would keep this going.
    const std::size_t most = core_of(*this).state.settings.get().core_threads;
    std::size_t started = 0;
    while (started < most && prestart_core_thread()) ++started;
    return started;
}

bool thread_pool::remove(const task_handle& handle) {
    return core_of(*this).queued.remove(detail::future_access::state(handle));
}

std::size_t thread_pool::purge_cancelled() {
    return core_of(*this).queued.purge_cancelled();
}

std::vector<task> thread_pool::drain_queue() {
    return core_of(*this).queued.drain_queue();
}

run_state thread_pool::state() const {
    return core_of(*this).state.word.load().state();
}

pool_options thread_pool::options() const {
    return core_of(*this).options();
}

pool_stats thread_pool::stats() const {
    return core_of(*this).state.stats();
}

executor thread_pool::get_executor() const {
    static_cast<void>(core_of(*this));
    return detail::handle_to(core_);
}

}  // namespace weir
