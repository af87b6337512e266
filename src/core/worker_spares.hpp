// What a worker keeps for its next tasks, in place of destroying it.
#pragma once

#include <weir/executor_backend.hpp>

#include <array>
#include <cstddef>
#include <memory>
#include <utility>

#include "core/thread_context.hpp"
#include "sys/blocks.hpp"

namespace weir::detail {

/// What this layer knows of a task_group's parts.
class reusable_group {
public:
    reusable_group(const reusable_group&) = delete;
    reusable_group& operator=(const reusable_group&) = delete;
    virtual ~reusable_group() = default;

protected:
    reusable_group() = default;
};

/// All handles to a pool share one count of references, so its workers would take that cache line from each other for
/// every coroutine. Instead a worker keeps the references of the handles that it destroys, for its next copies: a sixth
/// of the `coroutine-fibonacci` benchmark. It also keeps whole groups, each with its handle, and the states of
/// stretches. That saves a tree of groups a sixth of its instructions, and one of coroutines a twentieth.
class worker_spares {
public:
    /// Until its end, the calling thread keeps what refers to `pool` here.
    explicit worker_spares(const executor_backend& pool) noexcept : pool_(&pool) { this_thread().spares = this; }
    worker_spares(const worker_spares&) = delete;
    worker_spares& operator=(const worker_spares&) = delete;
    ~worker_spares() { this_thread().spares = nullptr; }

    /// The calling thread's, if it is a worker of `pool`. Otherwise null.
    static worker_spares* of(const executor_backend* pool) noexcept {
        worker_spares* const own = this_thread().spares;
        return own != nullptr && own->pool_ == pool ? own : nullptr;
    }

    template <class Pointer>
    class stack {
    public:
        [[nodiscard]] bool empty() const noexcept { return count_ == 0; }
        [[nodiscard]] bool full() const noexcept { return !sys::recycles_memory || count_ == items_.size(); }
        Pointer pop() noexcept { return std::move(items_[--count_]); }
        /// What it overwrites is null, and needs no destructor.
        void push(Pointer&& item) noexcept { std::construct_at(&items_[count_++], std::move(item)); }

    private:
        std::size_t count_ = 0;
        std::array<Pointer, 64> items_;
    };

    stack<std::shared_ptr<executor_backend>> references;
    stack<std::unique_ptr<reusable_group>> groups;   ///< as new, and each uses the lock of this worker's deque
    stack<std::unique_ptr<future_state>> stretches;  ///< of coroutines: each was queued, but never started

private:
    const executor_backend* pool_;
};

}  // namespace weir::detail
