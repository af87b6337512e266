#include "search.hpp"

#include "clicks.hpp"
#include "scene.hpp"

namespace weir::lab {

sim::report find_bug(const setup& cast, const sim::safeguards& safeguards) {
    constexpr std::uint64_t most_schedules = 20'000;
    sim::options how = options_for(safeguards);
    how.strategy = sim::strategy::exhaustive;
    how.schedules = most_schedules;
    sim::report found;
    for (how.preemptions = 0; how.preemptions <= search_preemptions; ++how.preemptions) {
        found = sim::explore(scene(cast), how);
        if (found.failure || !found.complete) break;
    }
    if (found.failure || found.complete) return found;

    how.strategy = sim::strategy::random;
    how.schedules = random_batch;
    sim::report sampled = sim::explore(scene(cast), how);
    sampled.schedules += found.schedules;
    return sampled;
}

sim::report run_at_random(const setup& cast, const sim::safeguards& safeguards, std::uint64_t seed) {
    sim::options how = options_for(safeguards);
    how.schedules = random_batch;
    how.seed = seed;
    how.keep_going = true;
    return sim::explore(scene(cast), how);
}

}  // namespace weir::lab
