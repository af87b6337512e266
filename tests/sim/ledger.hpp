// Tasks that check, on their own, the invariants that every task must meet.
#pragma once

#include "harness.hpp"

#include <weir/thread_pool.hpp>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <vector>

namespace weir::test {

inline void check_no_lock(std::source_location where = std::source_location::current()) {
    sim::check(locks_held() == 0, "user code ran under a lock", where);
}

/// Offers tasks to a pool, and audits their fates once it has closed. Declare it before the pool.
class ledger {
public:
    struct entry {
        int runs = 0;
        bool ended = false;
        bool destroyed = false;
        bool refused = false;
        future<void> result;
    };

    /// Calls that check that they run under no lock, and that the hooks come in pairs and in order.
    pool_options watch(pool_options options) {
        options.hooks = {
            .thread_start = [this](const thread_info&) { count_hook(live_workers_, +1); },
            .thread_exit = [this](const thread_info&) { count_hook(live_workers_, -1); },
            .before_task = [this](const task_info&) { count_hook(open_tasks_, +1); },
            .after_task = [this](const task_info&, const std::exception_ptr&) { count_hook(open_tasks_, -1); },
            .terminated =
                [this] {
                    sim::check(live_workers_ == 0, "terminated before every thread_exit");
                    count_hook(terminations_, +1);
                }};
        options.on_error = [](const error_report&) { check_no_lock(); };
        return options;
    }

    entry& submit(thread_pool& pool, const task_options& options = {}) {
        entry& offered = entries_.emplace_back();
        try {
            offered.result = pool.submit(tracked_task(offered), options);
        } catch (const rejected_error&) {
            offered.refused = true;
        }
        return offered;
    }

    entry& execute(thread_pool& pool) {
        return execute_then(pool, [] {});
    }

    template <class F>
    entry& execute_then(thread_pool& pool, F more) {
        entry& offered = entries_.emplace_back();
        try {
            pool.execute([tracked = tracked_task(offered), more] { tracked(), more(); });
        } catch (const rejected_error&) {
            offered.refused = true;
        }
        return offered;
    }

    /// For tasks that left the pool by shutdown_now(), drain_queue() or remove().
    void note_taken_out(std::size_t count) { taken_out_ += count; }

    static void await(const entry& offered) {
        if (!offered.result.valid()) return;
        offered.result.wait();
        sim::check(offered.destroyed, "a future became ready before its task's captures were destroyed");
        sim::check(offered.ended == (offered.runs == 1), "a future became ready while its task ran");
    }

    /// Closes the pool. Every other thread of the test must have been joined.
    pool_stats close_and_audit(thread_pool& pool) const {
        pool.close();
        sim::check(other_live_threads() == 0, "close() returned before every worker had ended");
        sim::check(terminations_ == 1 && open_tasks_ == 0, "a hook was skipped or repeated");

        std::uint64_t ran = 0;
        for (const entry& offered : entries_) {
            sim::check(offered.destroyed, "a task outlived close()");
            sim::check(offered.runs <= (offered.refused ? 0 : 1), "a task met two fates");
            ran += static_cast<std::uint64_t>(offered.runs);
            if (!offered.result.valid()) continue;
            sim::check(offered.result.ready(), "a future never completed");
            sim::check(offered.runs == 1 || offered.result.status() == task_status::cancelled, "a task was lost");
        }
        const pool_stats stats = pool.stats();
        sim::check(stats.threads == 0 && stats.active_threads == 0 && stats.queued == 0, "a closed pool is not empty");
        sim::check(stats.submitted == entries_.size(), "`submitted` is wrong");
        sim::check(
            stats.completed + stats.rejected + stats.ran_on_caller + stats.dropped + taken_out_ == stats.submitted,
            "the fates do not add up");
        sim::check(ran <= stats.completed + stats.ran_on_caller, "a task ran uncounted");
        return stats;
    }

    [[nodiscard]] std::uint64_t runs() const {
        std::uint64_t total = 0;
        for (const entry& offered : entries_) total += static_cast<std::uint64_t>(offered.runs);
        return total;
    }

private:
    class tracked_task {
    public:
        explicit tracked_task(entry& record) : record_(&record) {}
        tracked_task(tracked_task&& other) noexcept : record_(std::exchange(other.record_, nullptr)) {}
        ~tracked_task() {
            if (record_ == nullptr) return;
            check_no_lock();
            record_->destroyed = true;
        }

        void operator()() const {
            check_no_lock();
            ++record_->runs;
            sim::yield();
            record_->ended = true;
        }

    private:
        entry* record_;
    };

    void count_hook(int& counter, int change) const {
        check_no_lock();
        sim::check(terminations_ == 0, "a hook ran after `terminated`");
        counter += change;
    }

    std::deque<entry> entries_;
    std::size_t taken_out_ = 0;
    int live_workers_ = 0;
    int open_tasks_ = 0;
    int terminations_ = 0;
};

}  // namespace weir::test
