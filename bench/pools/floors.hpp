/// \file
/// What the machine itself charges, and so no pool can beat.
#pragma once

#include "harness/pool_work.hpp"
#include "harness/sample.hpp"

namespace weir::bench::floors {

void atomic_add(sample& result);
/// A value goes to a spinning thread and back.
void cache_line(sample& result);
/// A value goes to a sleeping thread and back.
void futex_wake(sample& result);

/// The least that a pool which does not spin while idle can take for this work.
void of(const pool_work& work, sample& result);

}  // namespace weir::bench::floors
