// One pool, which its thread_pool, its handles and its workers own together: its parts, as an executor.
#pragma once

#include <weir/pool_options.hpp>

#include <cstddef>
#include <memory>

#include "core/executor_state.hpp"
#include "pool/admission.hpp"
#include "pool/backlog.hpp"
#include "pool/elastic_size.hpp"
#include "pool/lifecycle.hpp"
#include "pool/overload_handler.hpp"
#include "pool/pool_state.hpp"
#include "pool/worker_set.hpp"

namespace weir::detail {

class pool_core final : public executor_state {
public:
    static std::shared_ptr<pool_core> make(pool_options options);
    pool_core(const pool_settings& settings, pool_options options, std::shared_ptr<const error_sink> sink);

    [[nodiscard]] std::shared_ptr<pool_core> share() { return std::static_pointer_cast<pool_core>(shared_from_this()); }
    void reconfigure(const pool_changes& changes);
    [[nodiscard]] pool_options options() const { return with_settings(state.options, state.settings.get()); }
    /// Before the pool has a task.
    void let_callers_help() noexcept { callers_help_.store(true); }

    void execute(task work, const task_options& options) override;
    bool try_execute(task& work, const task_options& options) override;
    [[nodiscard]] rejected_error refusal() const override;
    [[nodiscard]] std::size_t concurrency() const noexcept override;
    [[nodiscard]] bool caller_may_help() const noexcept override { return callers_help_.load(); }

    [[nodiscard]] std::uint64_t pool_id() const noexcept override { return state.listing.id(); }
    [[nodiscard]] bool accepting() const noexcept override { return state.word.load().running(); }
    [[nodiscard]] bool stopping() const noexcept override { return state.word.load().stopped(); }
    [[nodiscard]] std::stop_token stop_token() const noexcept override { return life.stop_token(); }
    [[nodiscard]] bool orders_by_priority() const noexcept override { return !state.ignores_priority; }
    [[nodiscard]] bool waits_for_room() const noexcept override { return overload_.waits_for_room(); }
    [[nodiscard]] bool on_own_thread() const noexcept override { return state.on_own_thread(); }
    [[nodiscard]] bool has_time_to_spare() const noexcept override {
        return state.fifo != nullptr && state.settings.is_usual(state.word.load()) && state.fifo->looks_empty();
    }
    void require_own_process() const override { state.require_own_process(); }
    void note_submission(task& work) override { way_in.note_submission(state, work); }
    void note_dropped() noexcept override;
    void keep_open() noexcept override { life.keep_open(); }
    void let_close() noexcept override { life.let_close(); }
    bool run_here(task& work) override;
    task claim(future_state& queued_task) noexcept override { return queued.take(queued_task.ticket(), &queued_task); }
    void run_claimed(task& work) override;
    void withdraw(future_state& queued_task) noexcept override;
    void on_cancelled(future_state& queued_task) noexcept override;
    [[nodiscard]] bool lends_place(bool own_part) const noexcept override {
        return own_part || state.options.run_awaited_in_place;
    }

    pool_state state;
    lifecycle life{state};
    backlog queued{state, life};
    worker_set workers{*this, state, life};
    elastic_size size{*this, state};
    admission way_in{state, queued, workers};

private:
    void execute_routine(task& work);
    void execute_any(task& work);
    void note_plumbing(const task& work) noexcept;
    void warn_if_max_is_unreachable(const pool_settings& settings) noexcept;

    overload_handler overload_{state, life, queued, way_in};
    sys::stat_counter<bool> warned_of_max_ = false;
    sys::stat_counter<bool> callers_help_ = false;  // live_executors() may read it as soon as the pool is listed
};

}  // namespace weir::detail
