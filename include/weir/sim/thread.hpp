/// \file
/// Threads and time inside a simulated run.
#pragma once

#include <weir/detail/sys/engine.hpp>

#include <chrono>
#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <source_location>
#include <string>
#include <type_traits>
#include <utility>

namespace weir::sim {

/// A std::thread that the simulator schedules.
///
///     weir::sim::thread closer("closer", [&] { pool.shutdown(); });
///     closer.join();
///
/// Destroying or assigning to one that is still joinable fails the run as a leaked thread.
class thread {
public:
    thread() noexcept = default;

    /// Throws std::system_error outside a run.
    template <std::invocable F>
    explicit thread(F&& function, std::source_location where = std::source_location::current())
        : thread(std::string(), std::forward<F>(function), where) {}

    /// The same, with a name for traces.
    template <std::invocable F>
    thread(std::string name, F&& function, std::source_location where = std::source_location::current())
        : started_at_(where) {
        using callable = std::decay_t<F>;
        auto owned = std::make_unique<callable>(std::forward<F>(function));
        const auto entry = [](void* erased) { (*std::unique_ptr<callable>(static_cast<callable*>(erased)))(); };
        index_ = detail::engine::start_thread(entry, owned.get(), std::move(name), detail::engine::author::user, where);
        static_cast<void>(owned.release());  // NOLINT(bugprone-unused-return-value): the new thread owns it
    }

    /// Leaves the other with no thread.
    thread(thread&& other) noexcept : index_(std::exchange(other.index_, {})), started_at_(other.started_at_) {}
    /// Leaves the other with no thread.
    thread& operator=(thread&& other) noexcept;
    ~thread();

    /// Whether there is a thread to join or detach.
    [[nodiscard]] bool joinable() const noexcept { return index_.has_value(); }

    /// Waits for the thread to end. Throws std::system_error if it is not joinable.
    void join(std::source_location where = std::source_location::current());
    /// Lets the thread go on alone; it must still end. Throws as join() does.
    void detach();

private:
    [[nodiscard]] std::size_t joinable_index() const;

    std::optional<std::size_t> index_;
    std::source_location started_at_;
};

/// The run's virtual time. It moves only when a timed wait runs out.
std::chrono::steady_clock::time_point now() noexcept;

/// Blocks until `deadline` in virtual time, which costs no real time.
void sleep_until(std::chrono::steady_clock::time_point deadline,
                 std::source_location where = std::source_location::current());

/// The same, for `time` from now.
template <class Rep, class Period>
void sleep_for(std::chrono::duration<Rep, Period> time, std::source_location where = std::source_location::current()) {
    sleep_until(detail::engine::deadline_after(time), where);
}

/// A point where the simulator may switch threads. Put one in a loop that polls something it cannot see.
void yield(std::source_location where = std::source_location::current());

/// Blocks until every other thread is blocked or has ended. No time needs to pass.
void settle(std::source_location where = std::source_location::current());

}  // namespace weir::sim
