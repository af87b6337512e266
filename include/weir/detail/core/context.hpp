// The values of the task_local objects: an immutable list, innermost first, that tasks share. It also
// carries the task_scope that they inherit.
#pragma once

#include <weir/detail/core/block.hpp>
#include <weir/detail/core/counted.hpp>
#include <weir/detail/sys.hpp>

#include <cstdint>

namespace weir::detail {

class context_node;
class future_state;
class task_scope;
using context = counted<context_node>;

/// The calling thread's context; null if no scope is open.
context current_context() noexcept;
/// Whether that is not null.
bool has_context() noexcept;

/// Makes `next` the calling thread's context, and returns the one before.
context exchange_context(context next) noexcept;

/// Has a new state cancelled with the calling thread's task_scope, if there is one: at once, if that is cancelled
/// already. Call it last, when the state can take a cancellation. If it throws, the state is cancelled.
void join_scope(future_state& state);

/// One task_local's value, or with no key a change of task_scope.
class context_node : public block_allocated {
public:
    explicit context_node(const void* key) noexcept
        : key_(key), outer_(current_context()), scope_(outer_ ? outer_->scope_ : nullptr) {}
    /// Has the values of `values`, and this scope or none.
    context_node(const context& values, task_scope* scope, std::uint32_t references = 1) noexcept
        : references_(references),
          key_(nullptr),
          outer_(values && values->key_ == nullptr ? values->outer_ : values),
          scope_(scope) {}
    context_node(const context_node&) = delete;
    context_node& operator=(const context_node&) = delete;
    virtual ~context_node() = default;

    // Relaxed: the caller already holds a reference.
    void add_reference() noexcept { references_.fetch_add(1, std::memory_order_relaxed); }
    void release(std::uint32_t references = 1) noexcept;

    [[nodiscard]] task_scope* scope() const noexcept { return scope_; }
    /// The same values, outside any scope.
    static context without_scope(const context& values);

    /// The innermost node for `key` in the calling thread's context, or null.
    static const context_node* find(const void* key) noexcept;

    /// If this node is in the calling thread's context, goes back to the context that was there before it.
    void close() const noexcept;

private:
    sys::stat_counter<std::uint32_t> references_ = 1;
    const void* key_;
    context outer_;
    task_scope* scope_;  // this node, or one that it keeps alive
};

}  // namespace weir::detail
