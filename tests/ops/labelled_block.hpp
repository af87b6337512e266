#pragma once

#include "support/gate.hpp"

#include <weir/thread_pool.hpp>

#include <gtest/gtest.h>

namespace weir::test {

/// Returns once one more worker is held at the gate, in a task with this label.
inline void block_worker(thread_pool& pool, const gate& hold, task_label label) {
    const std::size_t before = hold.arrivals();
    pool.execute(hold.blocker(), {.label = label});
    ASSERT_TRUE(hold.await_arrivals(before + 1));
}

}  // namespace weir::test
