// A simulated thread's stack, and the state that the C and C++ runtimes keep for each thread.
#pragma once

#include <boost/context/fiber.hpp>

#include <cstddef>

namespace weir::detail::engine {

class fiber {
public:
    static constexpr std::size_t stack_size = std::size_t{512} * 1024;

    /// The first resume() calls `entry(argument)`, which must never return.
    fiber(void (*entry)(void*), void* argument);
    fiber(const fiber&) = delete;
    fiber& operator=(const fiber&) = delete;

    /// Drops the stack without unwinding it.
    ~fiber();

    /// Runs the fiber until it suspends.
    void resume() noexcept;

    /// Called on the fiber, or in a signal handler that interrupted it.
    void suspend() noexcept;

    /// Whether `address` is just past the end of the stack.
    [[nodiscard]] bool overflows_at(const void* address) const noexcept;

private:
    // The layout of the Itanium ABI's __cxa_eh_globals.
    struct exception_state {
        void* caught = nullptr;
        unsigned uncaught = 0;
    };

    void swap_runtime_state() noexcept;

    boost::context::stack_context stack_;
    union {
        boost::context::fiber other_side_;  // never destroyed, which would unwind it
    };
    exception_state exceptions_;
    int errno_ = 0;
};

}  // namespace weir::detail::engine
