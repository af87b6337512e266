// Something for each of a pool's workers, which other workers look at.
#pragma once

#include <weir/detail/sys.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "core/caught.hpp"

namespace weir::detail {

/// Each T is made when a worker first needs one, and is kept for a later worker. So any thread may go through them with
/// no lock.
template <class T>
class worker_slots {
public:
    explicit worker_slots(std::size_t most) : slots_(most) {}

    /// The first for which `try_attach(T&)` is true, or else a new `T(its index, arguments...)`. Null if there can be
    /// no more.
    template <class TryAttach, class... Arguments>
    T* attach(const TryAttach& try_attach, Arguments&... arguments) noexcept {
        const sys::lock held(making_);
        for (const auto& each : all()) {
            if (try_attach(*each)) return each.get();
        }
        const std::size_t next = made_.load();
        if (next == slots_.size() || caught([&] { slots_[next] = std::make_unique<T>(next, arguments...); }))
            return nullptr;
        try_attach(*slots_[next]);
        made_.store(next + 1);
        return slots_[next].get();
    }

    [[nodiscard]] std::span<const std::unique_ptr<T>> all() const noexcept { return {slots_.data(), made_.load()}; }
    [[nodiscard]] std::size_t most() const noexcept { return slots_.size(); }

private:
    std::vector<std::unique_ptr<T>> slots_;
    sys::paired<std::size_t> made_ = 0;
    sys::mutex making_;
};

}  // namespace weir::detail
