#include "pools/allocations.hpp"
#include "pools/contestants.hpp"
#include "pools/patterns.hpp"

#include <weir/thread_pool.hpp>

namespace weir::bench::pools {

namespace {

/// Default options, but for the size and the queue that the work asks for.
class weir_adapter {
public:
    explicit weir_adapter(const pool_work& work) : pool_(options_for(work)) { pool_.prestart_all_core_threads(); }

    void execute(const auto& function) { pool_.execute(function); }
    void execute(const auto& function, int priority) { pool_.execute(function, {.priority = priority}); }
    auto submit(const auto& function) { return pool_.submit(function); }

private:
    static pool_options options_for(const pool_work& work) {
        const std::size_t threads = work.workers;
        if (work.pattern == pattern::priority) return {.core_threads = threads, .queue = queue::priority()};
        if (work.pattern != pattern::handoff && work.capacity == 0) return {.core_threads = threads};
        return {.core_threads = threads,
                .queue = work.capacity == 0 ? queue::handoff() : queue::bounded(work.capacity),
                .on_overload = overload::block};
    }

    thread_pool pool_;
};

}  // namespace

void weir_pool(const pool_work& work, sample& result) {
    if (work.pattern == pattern::priority) return measure_priorities<weir_adapter>(work, result);
    measure_pool<weir_adapter>(work, result);
}

void weir_allocations(const pool_work& work, sample& result) {
    if (work.has_results()) return allocations_per_submit<weir_adapter>(work, result);
    allocations_per_execute<weir_adapter>(work, result);
}

}  // namespace weir::bench::pools
