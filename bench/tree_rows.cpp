// Tasks that make tasks: trees of groups and of coroutines.

#include "harness/forks.hpp"
#include "harness/row.hpp"
#include "harness/trees.hpp"

#include <weir/coroutine.hpp>
#include <weir/fork_join_pool.hpp>
#include <weir/task_group.hpp>

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <chrono>
#include <string>
#include <utility>
#include <vector>

namespace weir::bench::tree_rows {
namespace {

constexpr int workers = 2;
constexpr const char* section = "Trees of tasks";

struct on_weir {
    struct group : task_group {
        explicit group(const on_weir& runtime) : task_group(runtime.pool) {}
    };
    auto run(const auto& function) const { return pool.submit(function).get(); }

    fork_join_pool pool{{.threads = workers}};
};

struct on_weir_with_timeout : on_weir {
    auto run(const auto& function) const { return pool.submit(function, {.timeout = std::chrono::hours(1)}).get(); }
};

struct on_tbb {
    struct group : tbb::task_group {
        explicit group(const on_tbb& /*runtime*/) {}
        void spawn(const auto& function) { run(function); }
    };
    auto run(const auto& function) { return arena.execute(function); }

    tbb::task_arena arena{workers};
};

template <class Runtime>
auto measure_of(const std::string& tree) {
    return [tree](sample& result) { trees::measure<Runtime>(tree, result); };
}

void add_tree(const std::string& tree, std::string title, std::size_t size, std::size_t quick_size,
              std::vector<target> goals = {}) {
    add({.id = "group-" + tree,
         .section = section,
         .title = std::move(title),
         .size = size,
         .quick_size = quick_size,
         .contestants = {{"weir", measure_of<on_weir>(tree)},
                         {"oneTBB", measure_of<on_tbb>(tree)},
                         {.name = "Taskflow", .external = "taskflow tree " + tree},
                         jdk("JDK ForkJoinPool", tree),
                         reference("under a timeout", measure_of<on_weir_with_timeout>(tree)),
                         reference("one thread", measure_of<trees::in_turn>(tree))},
         .targets = std::move(goals)});
}

/// Every call that recurses moves to the pool, so there is one task for each fork, as in the tree of groups.
future<std::size_t> awaiting_fibonacci(const fork_join_pool& pool, std::size_t n) {
    if (n < 2) co_return n;
    co_await resume_on(pool);
    future<std::size_t> larger = awaiting_fibonacci(pool, n - 1);
    future<std::size_t> smaller = awaiting_fibonacci(pool, n - 2);
    const std::size_t first = co_await std::move(smaller);
    co_return first + co_await std::move(larger);
}

/// The same, but each call moves only one of its two to the pool.
future<std::size_t> lopsided_fibonacci(const fork_join_pool& pool, std::size_t n, bool moves) {
    if (n < 2) co_return n;
    if (moves) co_await resume_on(pool);
    future<std::size_t> larger = lopsided_fibonacci(pool, n - 1, true);
    const std::size_t first = co_await lopsided_fibonacci(pool, n - 2, false);
    co_return first + co_await std::move(larger);
}

void weir_coroutines(sample& result) {
    const fork_join_pool pool({.threads = workers});
    time_forks(result, [&](std::size_t n) { return awaiting_fibonacci(pool, n).get(); });
}

void lopsided_coroutines(sample& result) {
    const fork_join_pool pool({.threads = workers});
    time_forks(result, [&](std::size_t n) { return lopsided_fibonacci(pool, n, true).get(); });
}

const registration rows([] {
    add_tree("fibonacci", "A task of a group, in Fibonacci with a group at every call", 28, 12,
             {faster(1.5, "oneTBB")});
    add_tree("skynet", "A task of a group, in a tree of a million leaves with ten children a node", 1'000'000, 100);
    add_tree("queens", "A task of a group, in a search for 12 queens with a task for each move", 12, 6);
    add_tree("product", "A task of a group, in a product of matrices of 512 by 512, down to blocks of 16", 512, 32);
    add({.id = "coroutine-fibonacci",
         .section = section,
         .title = "A fork, in Fibonacci with a coroutine for every call",
         .size = 28,
         .quick_size = 12,
         .contestants = {{"weir", weir_coroutines},
                         {"oneTBB", measure_of<on_tbb>("fibonacci")},
                         reference("half moved", lopsided_coroutines)},
         .targets = {level("oneTBB")},
         .note =
             "oneTBB runs its tree of groups. In \"half moved\", only one call of each two begins with `resume_on`."});
});

}  // namespace
}  // namespace weir::bench::tree_rows
