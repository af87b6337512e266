/// \file
/// A handle to any executor.
#pragma once

#include <weir/detail/core/submitter.hpp>
#include <weir/executor_backend.hpp>

#include <memory>
#include <utility>

namespace weir {

class executor;

namespace detail {

/// Throws std::invalid_argument for an empty executor.
executor_backend& backend_of(const executor& handle);

[[noreturn]] void throw_empty_executor();

/// executor::from(), for a backend that is not null, by way of copy_reference().
inline executor handle_to(const std::shared_ptr<executor_backend>& backend) noexcept;

/// A copy of `reference`, and the last use of one. On a worker of that very pool, neither changes the shared count.
std::shared_ptr<executor_backend> copy_reference(const std::shared_ptr<executor_backend>& reference) noexcept;
void retire_reference(std::shared_ptr<executor_backend>& reference) noexcept;

}  // namespace detail

/// A cheap, copyable handle to any executor. Every executor converts to it, except a temporary that owns threads.
/// It is safe to keep after the executor is gone, and then rejects.
///
///     void start_import(weir::executor on) { on.execute(import_orders); }
///     start_import(pool);
class executor : public detail::submitter<executor> {
public:
    /// Refers to no executor. Giving it a task, or passing it where one is needed, throws std::invalid_argument.
    executor() noexcept = default;
    /// Refers to the same executor.
    executor(const executor& other) noexcept : submitter(other), backend_(detail::copy_reference(other.backend_)) {}
    /// Leaves `other` empty.
    executor(executor&& other) noexcept = default;
    /// Refers to the same executor as `other` did.
    executor& operator=(executor other) noexcept {
        backend_.swap(other.backend_);
        return *this;
    }
    ~executor() {
        if (backend_) detail::retire_reference(backend_);
    }

    /// A handle that shares ownership of `backend`. Throws std::invalid_argument if that is null.
    [[nodiscard]] static executor from(std::shared_ptr<executor_backend> backend);

    /// Whether it refers to an executor.
    explicit operator bool() const noexcept { return backend_ != nullptr; }

    /// Exchanges what the two refer to.
    friend void swap(executor& left, executor& right) noexcept { left.backend_.swap(right.backend_); }

    /// Whether both refer to the same executor.
    friend bool operator==(const executor& left, const executor& right) noexcept {
        return left.backend_ == right.backend_;
    }

private:
    friend submitter;
    friend executor_backend& detail::backend_of(const executor& handle);
    friend executor detail::handle_to(const std::shared_ptr<executor_backend>& backend) noexcept;

    executor(std::in_place_t /*tag*/, const std::shared_ptr<executor_backend>& backend) noexcept
        : backend_(detail::copy_reference(backend)) {}

    [[nodiscard]] executor_backend& backend() const {
        if (!backend_) detail::throw_empty_executor();
        return *backend_;
    }

    std::shared_ptr<executor_backend> backend_;
};

inline executor detail::handle_to(const std::shared_ptr<executor_backend>& backend) noexcept {
    return {std::in_place, backend};
}

}  // namespace weir
