// Running a body under the searches that every exploration gets.
//
//     TEST(Parking, TaskWakesAParkedWorker) {
//         explore_well([] { ... sim::check(...); });
//     }
//
// WEIR_EXPLORE_DEPTH=n in the environment adds n preemptions and runs 10^n times as many random schedules, and
// WEIR_EXPLORE_VERBOSE=1 prints the size of each search.
#pragma once

#include <weir/sim.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

namespace weir::test {

struct exploration {
    std::optional<unsigned> preemptions =
        1;                          ///< the bound of the exhaustive search, which must be complete; unset: none
    std::uint64_t schedules = 300;  ///< for each of the random and PCT searches
    sim::timeouts timeouts = sim::timeouts::any_step;
    bool spurious_wakeups = true;  ///< in the random and PCT searches
    bool failing_thread_starts = false;
    bool late_stores = false;  ///< has the exhaustive search use spurious wake-ups too, and so a queue's late counts
};

/// Fails the current test, with a trace, if any schedule fails.
void explore_well(const std::function<void()>& body, const exploration& how = {});

/// What the run in progress looks like from the calling thread. None of them is a step.
int locks_held();
std::size_t other_live_threads();
std::size_t steps_by_others();

/// Opens once. Unlike a gate of the real tests, it blocks simulated threads.
class sim_gate {
public:
    void open() {
        open_.store(true);
        open_.notify_all();
    }

    void wait() const { open_.wait(false); }

private:
    sim::atomic<bool> open_ = false;
};

}  // namespace weir::test
