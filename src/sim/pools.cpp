#include "sim/pools.hpp"

#include "pool/pool_core.hpp"
#include "pool/registry.hpp"

namespace weir::detail::engine {
namespace {

sim::pool_view view_pool(pool_core& pool) {
    sim::pool_view view{.name = pool.name(), .control_word = pool.read_control().bits};
    pool.queue().inspect([&](const task& work) { view.queued.emplace_back(task_access::label(work).c_str()); });
    for (const worker_info& worker : pool.workers()) {
        view.workers.push_back({.name = worker.name, .busy = worker.busy, .label = worker.label});
        if (worker.os_id != 0) view.workers.back().thread = static_cast<std::size_t>(worker.os_id - 1);
    }
    return view;
}

}  // namespace

std::vector<sim::pool_view> view_pools(run& subject, pool_filter filter) {
    const run::inspection looking(subject);
    std::vector<sim::pool_view> views;
    for (const auto& pool : registration::inspect()) {
        if (filter == pool_filter::all || !pool->queue().looks_empty()) views.push_back(view_pool(*pool));
    }
    return views;
}

}  // namespace weir::detail::engine
