// What a body calls: threads, locks, sleeps, checks and choices.
#include "sim/run.hpp"
#include "sim/trace.hpp"

#include <weir/sim/mutex.hpp>
#include <weir/sim/thread.hpp>

#include <exception>
#include <stdexcept>
#include <system_error>

namespace weir::sim {
namespace {

namespace engine = detail::engine;
using engine::author;
using engine::op;
using engine::site;

engine::run& run_for(const char* function) {
    engine::run* const active = engine::run::executing();
    if (active == nullptr) throw std::logic_error(std::string("weir::sim::") + function + " was called outside a run");
    return *active;
}

site callers_or(site where, site declared) noexcept {
    return std::string_view(where.file_name()).find("/c++/") == std::string_view::npos ? where : declared;
}

void fail_if_joinable(const std::optional<std::size_t>& index, site started_at) noexcept {
    engine::run* const active = engine::run::executing();
    if (!index || active == nullptr) return;
    const std::string origin = engine::place(started_at);
    std::string message = "the thread started at " + origin + " was neither joined nor detached";
    if (std::uncaught_exceptions() != 0) message += ", because an exception left its scope";
    active->fail_here(failure_kind::leaked_thread, std::move(message), origin);
}

}  // namespace

thread& thread::operator=(thread&& other) noexcept {
    fail_if_joinable(index_, started_at_);
    index_ = std::exchange(other.index_, {});
    started_at_ = other.started_at_;
    return *this;
}

thread::~thread() {
    fail_if_joinable(index_, started_at_);
}

void thread::join(site where) {
    engine::join(joinable_index(), author::user, where);
    index_.reset();
}

void thread::detach() {
    static_cast<void>(joinable_index());
    index_.reset();
}

std::size_t thread::joinable_index() const {
    if (!index_)
        throw std::system_error(std::make_error_code(std::errc::invalid_argument), "the thread is not joinable");
    return *index_;
}

void mutex::lock(site where) {
    engine::lock(holder_, author::user, callers_or(where, declared_));
}

bool mutex::try_lock(site where) {
    return engine::try_lock(holder_, author::user, callers_or(where, declared_));
}

void mutex::unlock(site where) {
    where = callers_or(where, declared_);
    // A step of its own, or no try_lock() would ever find the mutex held.
    engine::reach(op::unlock, &holder_, author::user, where);
    engine::unlock(holder_, where);
}

void condition_variable::notify_one(site where) noexcept {
    last_notice_unheard_ = !engine::wake(op::wake_one, this, author::user, where);
}

void condition_variable::notify_all(site where) noexcept {
    last_notice_unheard_ = !engine::wake(op::wake_all, this, author::user, where);
}

std::cv_status condition_variable::wait_until(lock& held, time_point deadline, site where) {
    if (!held.owns_lock()) {
        throw std::system_error(std::make_error_code(std::errc::operation_not_permitted), "wait needs the lock held");
    }
    static constexpr bool heard = false;
    engine::reach(op::wait, this, author::user, where);
    engine::unlock(held.mutex()->holder_, where);
    const bool woken = engine::sleep(this, deadline, where, {&last_notice_unheard_, &heard, sizeof heard});
    engine::lock(held.mutex()->holder_, author::user, where);
    return woken ? std::cv_status::no_timeout : std::cv_status::timeout;
}

std::chrono::steady_clock::time_point now() noexcept {
    return engine::now();
}

void sleep_until(std::chrono::steady_clock::time_point deadline, site where) {
    run_for("sleep_until").reach({op::wait, author::user, nullptr, where});
    engine::sleep(nullptr, deadline, where);
}

void yield(site where) {
    run_for("yield").reach({op::yield, author::user, nullptr, where});
}

void settle(site where) {
    run_for("settle").reach({op::settle, author::user, nullptr, where});
}

void check(bool condition, std::string_view message, site where) {
    if (condition) return;
    const std::string what = engine::place(where) + (message.empty() ? "" : ": ") + std::string(message);
    engine::run* const active = engine::run::executing();
    if (active == nullptr) throw std::logic_error("a check failed outside a run, at " + what);
    active->fail_here(failure_kind::check_failed, "in " + active->self().name + " at " + what, engine::place(where));
}

std::size_t choose(std::size_t count, site where) {
    if (count == 0 || count > engine::most_variants) {
        throw std::invalid_argument("choose() was given " + std::to_string(count) + "; it must be from 1 to " +
                                    std::to_string(engine::most_variants));
    }
    const std::size_t chosen = run_for("choose").reach({op::choose, author::user, nullptr, where, count});
    engine::observe(chosen, true);
    return chosen;
}

void name_step(const char* name, site where) {
    if (name == nullptr) throw std::invalid_argument("name_step() was given a null pointer");
    engine::name_step(name, author::user, where);
}

}  // namespace weir::sim
