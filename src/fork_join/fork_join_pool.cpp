#include <weir/fork_join_pool.hpp>

#include <weir/detail/pool/pool_access.hpp>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "fork_join/fork_team.hpp"
#include "parallel/group_members.hpp"
#include "sys/platform.hpp"

namespace weir {
namespace {

/// A thief looks at every worker's deque.
constexpr std::size_t most_fork_threads = 4096;

struct fork_pool_names {
    detail::sys::stat_counter<std::uint64_t> made;
};

std::size_t checked_threads(std::optional<std::size_t> threads) {
    if (!threads) return std::min(available_cpus(), most_fork_threads);
    if (*threads > 0 && *threads <= most_fork_threads) return *threads;
    throw std::invalid_argument("weir: fork_join_pool: threads is " + std::to_string(*threads) +
                                ", and must be from 1 to " + std::to_string(most_fork_threads));
}

pool_options options_for(detail::fork_team& team, fork_join_options& given) {
    pool_options options = {.name = std::move(given.name),
                            .thread_attributes = std::move(given.thread_attributes),
                            .thread_factory = std::move(given.thread_factory),
                            .on_error = std::move(given.on_error)};
    if (options.name.empty()) {
        options.name = "fork-join-" + std::to_string(detail::sys::per_process<fork_pool_names>().made.fetch_add(1) + 1);
    }
    team.equip(options);
    return options;
}

}  // namespace

fork_join_pool::fork_join_pool() : fork_join_pool(fork_join_options{}) {}

fork_join_pool::fork_join_pool(fork_join_options options)
    : team_(std::make_shared<detail::fork_team>(checked_threads(options.threads))),
      pool_(options_for(*team_, options)) {
    detail::pool_access::serve_fork_join(detail::core_of(pool_));
    team_->serve(*detail::executor_state::of(pool_));
}

fork_join_pool::fork_join_pool(fork_join_pool&& other) noexcept = default;

fork_join_pool& fork_join_pool::operator=(fork_join_pool&& other) noexcept {
    if (this == &other) return *this;
    muster();
    pool_ = std::move(other.pool_);
    team_ = std::move(other.team_);
    return *this;
}

fork_join_pool::~fork_join_pool() {
    muster();
}

/// No worker can be started for a fork after shutdown, so they are all started before, if a task may yet fork. But a
/// thread factory that ends the pool, as by calling exit(), is not entered again.
void fork_join_pool::muster() noexcept {
    if (!team_ || detail::sys::other_threads_killed()) return;
    try {
        if (detail::pool_access::in_own_call(detail::core_of(pool_))) return;
        const pool_stats counts = pool_.stats();
        const bool unfinished =
            counts.queued + counts.active_threads > 0 ||
            counts.submitted > counts.completed + counts.rejected + counts.dropped + counts.ran_on_caller;
        if (unfinished && pool_.state() == run_state::running) pool_.prestart_all_core_threads();
    } catch (const std::logic_error&) {
        // The pool was inherited through fork(), and has no tasks here.
    }
}

void fork_join_pool::shutdown() {
    muster();
    pool_.shutdown();
}

std::vector<task> fork_join_pool::shutdown_now() {
    return pool_.shutdown_now();
}

shutdown_report fork_join_pool::shutdown_gracefully(duration grace, duration after_stop) {
    muster();
    return pool_.shutdown_gracefully(grace, after_stop);
}

void fork_join_pool::close() {
    muster();
    pool_.close();
}

void fork_join_pool::detach() {
    muster();
    pool_.detach();
}

std::size_t fork_join_pool::threads() const {
    return team().threads();
}

std::uint64_t fork_join_pool::steals() const {
    return pool_handle(pool_).steals();
}

executor_backend& fork_join_pool::backend() const {
    return team().pool();
}

detail::fork_team& fork_join_pool::team() const {
    if (!team_) throw std::logic_error("weir: this fork_join_pool was moved from");
    return *team_;
}

detail::group_members* task_group::members_for(const fork_join_pool& on, const group_options& options) {
    return detail::group_members::make(on, on.backend(), options);
}

}  // namespace weir
