#include <weir/detail/sys.hpp>

#include <algorithm>
#include <cstdint>

#include "sys/relax.hpp"

namespace weir::detail::sys {
namespace {

/// After each fruitless spin in a row, the next 1, 2, 4 ... are skipped, up to this many. With 64, a round trip on
/// one core took 9% longer.
constexpr int most_skips = 255;

bool poll(bool (*done)(const void*), const void* argument, spin_plan plan) {
    time_point time = now();
    for (const time_point deadline = time + plan.limit; time < deadline;) {
        const time_point next_look = time + plan.interval;
        do {
            relax();
            time = now();
        } while (time < next_look);
        if (done(argument)) return true;
    }
    return false;
}

}  // namespace

bool spin(bool (*done)(const void*), const void* argument, spin_plan plan, spin_history& history) {
    if (history.skips_left > 0) {
        --history.skips_left;
        return false;
    }
    const bool found = poll(done, argument, plan);
    history.penalty = static_cast<std::uint8_t>(found ? 0 : std::clamp(2 * history.penalty, 1, most_skips));
    history.skips_left = history.penalty;
    return found;
}

}  // namespace weir::detail::sys
