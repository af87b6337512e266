// One call of each of thread_pool's functions, for the states in which all of them are errors.
#pragma once

#include "support/sample_tasks.hpp"

#include <weir/thread_pool.hpp>

#include <array>

namespace weir::test {

inline constexpr auto every_use_of_a_pool = std::to_array<void (*)(thread_pool&)>({
    [](thread_pool& pool) { pool.execute(nothing); },
    [](thread_pool& pool) { pool.submit(nothing); },
    [](thread_pool& pool) { static_cast<void>(pool.try_execute(nothing)); },
    [](thread_pool& pool) { static_cast<void>(pool.try_submit(nothing)); },
    [](thread_pool& pool) { pool.shutdown(); },
    [](thread_pool& pool) { pool.shutdown_now(); },
    [](thread_pool& pool) { pool.await_termination({}); },
    [](thread_pool& pool) { pool.shutdown_gracefully({}); },
    [](thread_pool& pool) { pool.close(); },
    [](thread_pool& pool) { pool.detach(); },
    [](thread_pool& pool) { pool.wait_idle(); },
    [](thread_pool& pool) { pool.wait_idle_for({}); },
    [](thread_pool& pool) { pool.reconfigure({}); },
    [](thread_pool& pool) { pool.prestart_core_thread(); },
    [](thread_pool& pool) { pool.prestart_all_core_threads(); },
    [](thread_pool& pool) { pool.remove(make_task(nothing).second.handle()); },
    [](thread_pool& pool) { pool.purge_cancelled(); },
    [](thread_pool& pool) { pool.drain_queue(); },
    [](thread_pool& pool) { static_cast<void>(pool.state()); },
    [](thread_pool& pool) { static_cast<void>(pool.options()); },
    [](thread_pool& pool) { static_cast<void>(pool.stats()); },
    [](thread_pool& pool) { static_cast<void>(pool.get_executor()); },
});

}  // namespace weir::test
