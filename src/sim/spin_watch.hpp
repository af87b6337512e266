// Noticing that a thread repeats an operation that changes nothing, so that strategies can let the others run.
#pragma once

#include <weir/detail/sys/engine.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace weir::detail::engine {

enum class pace : std::uint8_t {
    busy,        ///< it is making progress
    hogging,     ///< it makes changes, but has run for so long that it may be waiting for another thread
    began_spin,  ///< it has just been seen to spin
    spinning,    ///< it spins on, maybe in a loop with a limit
    waiting,     ///< it has spun for so long that it counts as blocked
};

class spin_watch {
public:
    [[nodiscard]] unsigned repeats() const noexcept { return repeats_; }

    [[nodiscard]] pace current_pace() const noexcept {
        if (repeats_ < spin_at_) return pace::busy;
        if (repeats_ == spin_at_) return pace::began_spin;
        return repeats_ < waiting_at ? pace::spinning : pace::waiting;
    }

    void made_progress() noexcept {
        size_ = 0;
        repeats_ = 0;
    }

    void looked(const void* object, site where, author by) noexcept {
        // weir reads its control word through one accessor several times in a row, with no loop.
        spin_at_ = by == author::user ? 4 : 32;
        for (look& earlier : looks()) {
            if (earlier.object == object && earlier.line == where.line() && earlier.column == where.column()) {
                repeats_ = ++earlier.repeats;
                return;
            }
        }
        if (size_ == looks_.size()) size_ = 0;
        looks_[size_++] = {object, where.line(), where.column(), 0};
        repeats_ = 0;
    }

    /// Another thread has done something new to `object`. A look at no object, a yield, may depend on anything.
    void heard_of(const void* object) noexcept {
        const auto affected = [&](const look& earlier) {
            return earlier.object == object || earlier.object == nullptr;
        };
        // The repeats are not forgotten, or two threads that poll under one lock would keep each other busy.
        if (repeats_ > 1 && std::ranges::any_of(looks(), affected)) limit_repeats(1);
    }

    /// Gives a waiting thread a few more looks before time passes again.
    void time_passed() noexcept { limit_repeats(waiting_at - 4); }

private:
    static constexpr unsigned waiting_at = 128;

    struct look {
        const void* object;
        std::uint32_t line;
        std::uint32_t column;
        unsigned repeats;
    };

    std::span<look> looks() noexcept { return {looks_.data(), size_}; }

    void limit_repeats(unsigned most) noexcept {
        repeats_ = std::min(repeats_, most);
        for (look& earlier : looks()) earlier.repeats = std::min(earlier.repeats, most);
    }

    std::array<look, 32> looks_;
    std::size_t size_ = 0;
    unsigned repeats_ = 0;
    unsigned spin_at_ = 1;
};

}  // namespace weir::detail::engine
