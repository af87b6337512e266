#include "compose/helping.hpp"

#include <weir/thread.hpp>

#include "task/thread_context.hpp"

namespace weir::detail {

task spare_of(const task& work) {
    future_state& state = *task_access::state(work);
    state.add_reference();
    task spare = task_access::for_state(state);
    task_access::apply(spare, task_access::options(work));
    return spare;
}

void run_if_queued_here(future_state& state) {
    thread_host* host = this_thread().host;
    if (host != nullptr && state.status() == task_status::pending) host->run_awaited(state);
}

std::size_t width_of(const executor_backend& backend) {
    const std::size_t stated = backend.concurrency();
    return stated != 0 ? stated : available_cpus();
}

}  // namespace weir::detail
