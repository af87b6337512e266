// Counts and fails the calls of `operator new`. Add support/allocations.cpp to the program's sources.
#pragma once

#include <cstddef>

namespace weir::test {

/// How many times any thread has called `operator new`.
std::size_t allocation_count() noexcept;

/// The bytes that were asked of `operator new` and have not been given back.
std::size_t allocated_bytes() noexcept;

/// Whose allocations count towards the one that fails.
enum class allocating { this_thread, other_threads };

/// While this exists, the nth allocation from now, counting from 1, throws std::bad_alloc. With `and_later`, so does
/// every one after it. Only one may exist at a time.
///
///     for (std::size_t nth = 1;; ++nth) {
///         const failing_allocation fault(nth);
///         try { operation(); } catch (const std::bad_alloc&) {}
///         if (!fault.happened()) break;
///     }
class failing_allocation {
public:
    explicit failing_allocation(std::size_t nth, bool and_later = false,
                                allocating who = allocating::this_thread) noexcept;
    failing_allocation(const failing_allocation&) = delete;
    failing_allocation& operator=(const failing_allocation&) = delete;
    ~failing_allocation();

    /// Whether there have been that many allocations.
    [[nodiscard]] bool happened() const noexcept;
};

}  // namespace weir::test
