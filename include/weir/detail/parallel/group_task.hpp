// A group's task, which has no future.
#pragma once

#include <weir/detail/core/callable.hpp>
#include <weir/detail/core/future_state.hpp>
#include <weir/detail/parallel/set_member.hpp>

#include <optional>
#include <utility>

namespace weir::detail {

/// A state that can be its own member of a group. Until a canceller or a waiter takes it from the group's list, only
/// the thread that runs it knows of it. If it succeeds by then, it leaves that list and never has to become ready.
///
/// It starts with two references: the task's and the member's.
class group_task : public future_state, public set_member {
protected:
    group_task() noexcept : future_state(2) {
        state = this;
        built_in = true;
    }

    /// For invoke(), after the callable has returned and been destroyed.
    [[nodiscard]] bool ends_as_future() const noexcept { return owner == nullptr; }
    /// For drop_callable(). Every way to become ready passes through this, so the member need not listen sooner.
    void listen_if_member() noexcept {
        if (owner != nullptr) listen(*this);
    }

private:
    friend future_set;

    void finish_by_itself() noexcept final;
    void finish_as_future() noexcept;
    [[nodiscard]] const void* whole() const noexcept final { return owner; }
    [[nodiscard]] bool is_plain_call() const noexcept final { return true; }
};

template <class F>
class group_call final : public group_task {
public:
    template <class Source>
    group_call(std::in_place_t tag, Source&& source) : function_(tag, std::forward<Source>(source)) {}

private:
    bool invoke() override {
        static_cast<void>(call(*function_));
        function_.reset();
        return ends_as_future();
    }
    void drop_callable() noexcept override {
        function_.reset();
        listen_if_member();
    }

    std::optional<F> function_;
};

}  // namespace weir::detail
