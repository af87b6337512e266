/// \file
/// The pools that weir_bench has built in. Each does the work and records it in the sample.
#pragma once

#include "harness/pool_work.hpp"
#include "harness/sample.hpp"

namespace weir::bench::pools {

void weir_pool(const pool_work& work, sample& result);
void mutex_pool(const pool_work& work, sample& result);
void thread_per_task(const pool_work& work, sample& result);
void tbb_pool(const pool_work& work, sample& result);
void asio_pool(const pool_work& work, sample& result);
void moodycamel_pool(const pool_work& work, sample& result);

/// A round trip in which the caller may run the task itself.
void tbb_run_and_wait(const pool_work& work, sample& result);

/// Calls of operator new for each task, once the pool is warm.
void weir_allocations(const pool_work& work, sample& result);
void mutex_allocations(const pool_work& work, sample& result);

}  // namespace weir::bench::pools
