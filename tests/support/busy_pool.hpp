// A pool whose workers are all held, so that what is submitted next stays where the test can see it.
#pragma once

#include "support/error_log.hpp"
#include "support/gate.hpp"
#include "support/journal.hpp"

#include <weir/thread_pool.hpp>

#include <initializer_list>
#include <utility>
#include <vector>

namespace weir::test {

/// It has one core worker unless the options say otherwise, and each core worker is in a task at `hold`.
///
///     busy_pool busy({.queue = queue::bounded(2)});
///     busy.offer({1, 2});
///     EXPECT_EQ(busy.finish(), (std::vector{1, 2}));
struct busy_pool {
    explicit busy_pool(pool_options options = {}) : pool(completed(std::move(options))) {
        hold.occupy(pool, *pool.options().core_threads);
    }

    /// Executes, for each number, a task that adds it to `order`.
    void offer(std::initializer_list<int> numbers) const {
        for (const int number : numbers) pool.execute(order.adds(number));
    }

    /// The same for one number, with a future.
    future<void> submit(int number, const task_options& options = {}) const {
        return pool.submit(order.adds(number), options);
    }

    /// Lets the workers go, and returns the numbers in the order in which their tasks ran.
    std::vector<int> finish() {
        hold.open();
        EXPECT_TRUE(pool.wait_idle_for(patience));
        return order.entries();
    }

    error_log errors;
    journal<int> order;
    thread_pool pool;
    gate hold;

private:
    pool_options completed(pool_options options) const {
        if (!options.core_threads) options.core_threads = 1;
        if (!options.on_error) options.on_error = errors.handler();
        return options;
    }
};

}  // namespace weir::test
