#pragma once

#include <weir/task_group.hpp>

#include <optional>

#include "parallel/future_set.hpp"

namespace weir::detail {

/// What a task_group is. It keeps at most one finished member: the first that failed.
class group_members final : public future_set {
public:
    group_members(executor&& on, group_options&& options);

    /// One that the calling thread has kept, or else a new one. `on` is an executor or a pool, with this backend.
    template <class Executor>
    static group_members* make(const Executor& on, const executor_backend& backend, const group_options& options) {
        worker_spares* const own = worker_spares::of(&backend);
        if (own == nullptr || own->groups.empty() || options.stop.stop_possible()) [[unlikely]]
            return make_afresh(on, options);
        auto* const kept = static_cast<group_members*>(own->groups.pop().release());
        kept->options_.keep_going = options.keep_going;
        return kept;
    }
    /// In place of release(): keeps it for make(), if it is as new. Otherwise false.
    inline bool try_keep() noexcept;

    /// Waits without throwing, and lets go of the stop token.
    void close() noexcept;
    /// As task_group::wait() and wait_for().
    void join();
    bool join_until(sys::time_point deadline);
    [[nodiscard]] bool is_cancelled() const noexcept;

private:
    struct cancel_on_stop {
        group_members* group;
        void operator()() const noexcept { group->cancel(); }
    };

    struct ending {
        counted<future_state> failure;
        std::optional<cancel_cause> lost;
    };

    template <class Executor>
    [[gnu::noinline]] static group_members* make_afresh(const Executor& on, const group_options& options) {
        return new group_members(executor(on), group_options(options));
    }

    void before_judging(future_state& ready) noexcept override { ready.drop_value(); }
    verdict judge(future_state& ready) noexcept override;
    [[nodiscard]] bool satisfied() const noexcept override { return unfinished() == 0; }
    void wait_and_throw();
    ending reset() noexcept;
    void throw_outcome();

    group_options options_;
    std::optional<cancel_cause> lost_;  // why a member was cancelled, if not by the group
    std::optional<sys::stop_callback<cancel_on_stop>> on_stop_;
};

}  // namespace weir::detail
