/// \file
/// Atomic variables inside a simulated run.
#pragma once

#include <weir/detail/sys/simulated_atomic.hpp>

#include <source_location>

namespace weir::sim {

/// A std::atomic before whose every operation the simulator may switch threads.
///
///     weir::sim::atomic<int> hits = 0;
///     hits.fetch_add(1);
///
/// Every operation is sequentially consistent, whatever order it names, and a weak compare-and-swap fails only when the
/// values differ. An implicit read has no line of its own, so a trace shows the variable's.
template <class T>
class atomic : public detail::engine::basic_atomic<T, detail::engine::role::user> {
    using base = detail::engine::basic_atomic<T, detail::engine::role::user>;

public:
    /// Leave `where` to its default, here and in every function of the simulator.
    constexpr atomic(T value = T(), std::source_location where = std::source_location::current()) noexcept
        : base(value), declared_(where) {}

    atomic(const atomic&) = delete;
    atomic& operator=(const volatile atomic&) = delete;
    ~atomic() = default;

    using base::operator=;

    /// As load().
    operator T() const noexcept { return this->load(std::memory_order_seq_cst, declared_); }

private:
    std::source_location declared_;
};

}  // namespace weir::sim
