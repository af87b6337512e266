#pragma once

#include <weir/detail/sys.hpp>

#include <cstdint>

namespace weir::detail {

/// Lets one thread in at a time: a mutex with a deadline, which never spins because it is held for long.
class turnstile {
public:
    bool enter(sys::time_point deadline) noexcept {
        std::uint32_t seen = vacant;
        if (word_.compare_exchange_strong(seen, occupied)) return true;
        while (word_.exchange(awaited) != vacant) {
            if (!sys::wait(word_, awaited, deadline)) return word_.exchange(awaited) == vacant;
        }
        return true;
    }

    void leave() noexcept {
        if (word_.exchange(vacant) == awaited) sys::wake_one(&word_);
    }

private:
    static constexpr std::uint32_t vacant = 0, occupied = 1, awaited = 2;

    sys::word word_ = vacant;
};

}  // namespace weir::detail
