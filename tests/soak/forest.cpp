#include "soak/forest.hpp"

#include <weir/coroutine.hpp>
#include <weir/fork_join_pool.hpp>
#include <weir/task_group.hpp>
#include <weir/task_local.hpp>

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include "soak/fate.hpp"

namespace weir::soak {
namespace {

constexpr int tallest = 5;

struct forest {
    fork_join_pool& pool;
    task_group& undergrowth;  ///< made outside the pool, and spawned into from every worker
    bool disturbed;
};

struct sprout {
    std::uint64_t seed;
    int height;
};

void grow(const forest& site, sprout from);

/// Counts itself in `alive` until its last copy is gone.
auto branch(const forest& site, sprout from, std::atomic<int>* alive = nullptr) {
    if (alive != nullptr) ++*alive;
    const std::shared_ptr<fate> own(new fate, [alive](const fate* ended) {
        delete ended;
        if (alive != nullptr) --*alive;
    });
    own->accepted = true;
    own->may_be_dropped = site.disturbed;
    return [&site, from, own] {
        ++own->runs;
        grow(site, from);
    };
}

void grow_in_groups(const forest& site, dice& luck, int height) {
    std::atomic<int> alive = 0;
    std::optional<task_group> other;
    if (luck.one_in(4)) other.emplace(site.pool);
    task_group group(site.pool, {.keep_going = luck.one_in(4)});
    for (std::size_t left = 1 + luck.below(3); left > 0; --left) {
        if (other) other->spawn(branch(site, {luck.seed(), height - 1}));
        const auto child = [&] { return branch(site, {luck.seed(), height}, &alive); };
        if (luck.one_in(6)) {
            group.spawn([&group, sibling = child()] { group.spawn(sibling); });
        } else {
            group.spawn(child());
        }
    }
    if (site.disturbed && luck.one_in(8)) site.pool.submit([&group] { group.cancel(); }).wait();
    if (luck.one_in(8) && group.wait_for(luck.moment())) require(alive == 0, "a group's task outlived a timed wait");
    luck.one_in(8) ? site.pool.submit([&group] { group.wait(); }).get() : group.wait();
    require(alive == 0, "a group's task outlived its wait");
    if (other) other->wait();
}

void grow_in_futures(const forest& site, dice& luck, int height) {
    std::vector<future<void>> children(1 + luck.below(3));
    for (future<void>& each : children) each = site.pool.submit(branch(site, {luck.seed(), height}));
    if (site.disturbed && luck.one_in(8)) children.front().cancel();
    for (future<void>& each : children) each.get();
}

future<void> grow_in_coroutines(const forest& site, sprout from) {
    dice luck(from.seed);
    const auto leaf = branch(site, {luck.seed(), from.height / 2});
    co_await resume_on(site.pool);
    std::vector<future<void>> children(from.height > 0 ? 1 + luck.below(2) : 0);
    for (future<void>& each : children) each = grow_in_coroutines(site, {luck.seed(), from.height - 1});
    if (site.disturbed && !children.empty() && luck.one_in(8)) children.back().cancel();
    if (luck.one_in(4)) co_await resume_on(site.pool);
    leaf();
    for (future<void>& each : children) {
        if (luck.one_in(3)) {
            co_await each;
        } else {
            co_await std::move(each);
        }
    }
}

void grow(const forest& site, sprout from) {
    static const task_local<std::uint64_t> mark;
    dice luck(from.seed);
    if (site.disturbed && luck.one_in(40)) throw std::runtime_error("blight");
    if (luck.one_in(40)) this_task::sleep_for(luck.moment());
    if (from.height <= 0) return;
    const int height = from.height - 1;
    switch (luck.below(8)) {
        case 0: return grow_in_futures(site, luck, height);
        case 1: return grow_in_coroutines(site, {luck.seed(), height}).get();
        case 2: return site.undergrowth.spawn(branch(site, {luck.seed(), height}));
        case 3: return site.pool.execute(branch(site, {luck.seed(), height}));
        case 4: {
            const auto marked = mark.set(from.seed);
            return grow_in_groups(site, luck, height);
        }
        default: return grow_in_groups(site, luck, height);
    }
}

template <class Wait>
void await(const forest& site, const Wait& wait) {
    try {
        wait();
    } catch (const std::exception& error) {
        require(site.disturbed, error.what());
    }
}

}  // namespace

void run_forest(dice& luck) {
    const bool disturbed = luck.one_in(2);
    fork_join_pool pool({.threads = 1 + luck.below(3), .on_error = [disturbed](const error_report& report) {
                             require(disturbed, report.message.c_str());
                         }});
    task_group undergrowth(pool);
    const forest site = {pool, undergrowth, disturbed};
    std::vector<future<void>> trees(1 + luck.below(3));
    for (future<void>& each : trees) {
        const task_options options = {.timeout = disturbed && luck.one_in(4) ? luck.moment() : duration::max()};
        each = pool.submit(branch(site, {luck.seed(), tallest}), luck.one_in(2) ? options : task_options());
    }
    std::uint64_t handed_back = 0;
    if (disturbed) {
        std::this_thread::sleep_for(luck.moment());
        if (luck.one_in(4)) trees.front().cancel();
        if (luck.one_in(4)) pool.shutdown();
        if (luck.one_in(4)) handed_back = count_without_runners(pool.shutdown_now());
    }
    for (future<void>& each : trees) await(site, [&] { each.get(); });
    if (!disturbed) pool.wait_idle();
    pool.close();
    await(site, [&] { undergrowth.wait(); });
    const pool_stats counts = pool.stats();
    require(counts.submitted == counts.completed + counts.rejected + counts.dropped + handed_back && counts.queued == 0,
            "a fork_join_pool lost count of a task");
    ++totals.forests;
}

}  // namespace weir::soak
