// Parallel loops, ordered_map and coroutines.

#include "harness/row.hpp"

#include <weir/coroutine.hpp>
#include <weir/fork_join_pool.hpp>
#include <weir/ordered_map.hpp>
#include <weir/parallel.hpp>
#include <weir/scheduler.hpp>
#include <weir/thread_pool.hpp>

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/task_arena.h>

#include <chrono>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <numeric>
#include <optional>
#include <vector>

namespace weir::bench::compose_rows {
namespace {

constexpr int workers = 2;
constexpr std::size_t window = 8;

using index_block = tbb::blocked_range<std::size_t>;

/// About a nanosecond for each round.
std::size_t churn(std::size_t value, std::size_t rounds) {
    for (; rounds > 0; --rounds) value = (value ^ (value >> 29U)) * 0xbf58476d1ce4e5b9U + 1;
    return value;
}

struct even_work {
    std::size_t operator()(std::size_t index) const { return churn(index, 4); }
    std::size_t size;
};

/// One sixteenth of the indexes, all together, has nine tenths of the work.
struct skewed_work {
    std::size_t operator()(std::size_t index) const { return churn(index, index * 16 / size == 1 ? 256 : 2); }
    std::size_t size;
};

/// Some 20 µs an item, and every eighth item eight times that.
struct block_work {
    std::size_t operator()(std::size_t index) const { return churn(index, index % 8 == 3 ? 128'000 : 16'000); }
    std::size_t size;
};

template <class Work>
std::size_t plain_sum(const Work& work) {
    std::size_t sum = 0;
    for (std::size_t index = 0; index < work.size; ++index) sum += work(index);
    return sum;
}

template <class Work, class Fill>
void time_filling(sample& result, const Fill& fill) {
    const Work work{result.size()};
    std::vector<std::size_t> cells(work.size);
    result.repeat(work.size,
                  [&] { fill([work, cells = cells.data()](std::size_t index) { cells[index] = work(index); }); });
    check_equal(std::reduce(cells.begin(), cells.end()), plain_sum(work), "as the sum");
}

template <class Work, class Sum>
void time_summing(sample& result, const Sum& sum) {
    const Work work{result.size()};
    result.repeat(work.size, [&, expected = plain_sum(work)] { check_equal(sum(work), expected, "as the sum"); });
}

template <class Work>
void weir_for(sample& result) {
    const fork_join_pool pool({.threads = workers});
    time_filling<Work>(result, [&](const auto& body) { parallel_for(pool, 0, result.size(), body); });
}

template <class Pool>
void whole_short_loops(sample& result, const Pool& pool) {
    constexpr std::size_t length = 100;
    std::vector<std::size_t> cells(length);
    const even_work work{length};
    result.repeat(result.size(), [&] {
        for (std::size_t loop = 0; loop < result.size(); ++loop)
            parallel_for(pool, 0, length, [&](std::size_t index) { cells[index] = work(index); });
    });
    check_equal(std::reduce(cells.begin(), cells.end()), plain_sum(work), "as the sum");
}

template <class Work>
void tbb_for(sample& result) {
    tbb::task_arena arena(workers);
    arena.execute([&] {
        time_filling<Work>(result, [&](const auto& body) { tbb::parallel_for(std::size_t{0}, result.size(), body); });
    });
}

template <class Work>
void weir_reduce(sample& result) {
    const fork_join_pool pool({.threads = workers});
    time_summing<Work>(
        result, [&](Work work) { return parallel_reduce(pool, 0, work.size, std::size_t{0}, work, std::plus()); });
}

template <class Work>
void tbb_reduce(sample& result) {
    const auto sum = [](Work work) {
        const auto add_block = [work](const index_block& block, std::size_t partial) {
            for (std::size_t index = block.begin(); index != block.end(); ++index) partial += work(index);
            return partial;
        };
        return tbb::parallel_reduce(index_block(0, work.size), std::size_t{0}, add_block, std::plus());
    };
    tbb::task_arena(workers).execute([&] { time_summing<Work>(result, sum); });
}

void weir_stream(sample& result) {
    thread_pool pool({.core_threads = workers});
    time_summing<block_work>(result, [&](block_work work) {
        std::size_t next = 0;
        std::size_t sum = 0;
        const auto read = [&] { return next < work.size ? std::optional(next++) : std::nullopt; };
        for (const std::size_t each : ordered_map(pool, read, work, {.window = window})) sum += each;
        return sum;
    });
}

void tbb_stream(sample& result) {
    const auto pipeline = [](block_work work) {
        std::size_t next = 0;
        std::size_t sum = 0;
        const auto read = [&](tbb::flow_control& flow) {
            if (next == work.size) flow.stop();
            return next++;
        };
        constexpr auto in_order = tbb::filter_mode::serial_in_order;
        tbb::parallel_pipeline(
            window, tbb::make_filter<void, std::size_t>(in_order, read) &
                        tbb::make_filter<std::size_t, std::size_t>(tbb::filter_mode::parallel, work) &
                        tbb::make_filter<std::size_t, void>(in_order, [&](std::size_t each) { sum += each; }));
        return sum;
    };
    tbb::task_arena(workers).execute([&] { time_summing<block_work>(result, pipeline); });
}

/// As weir's is: by a third thread, which sleeps while it waits and must wake before the next item can start.
void tbb_stream_read_outside(sample& result) {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, workers + 1);
    tbb::task_arena arena(workers, 0);
    time_summing<block_work>(result, [&](block_work work) {
        std::deque<std::future<std::size_t>> held;
        std::size_t sum = 0;
        for (std::size_t next = 0; next < work.size || !held.empty(); held.pop_front()) {
            for (; next < work.size && held.size() < window; ++next) {
                const auto item = std::make_shared<std::promise<std::size_t>>();
                held.push_back(item->get_future());
                arena.enqueue([item, work, next] { item->set_value(work(next)); });
            }
            sum += held.front().get();
        }
        return sum;
    });
}

future<void> sleep_for_an_hour(const scheduler& timers, const thread_pool& pool) {
    co_await resume_on(pool);
    co_await timers.sleep_for(std::chrono::hours(1));
}

void sleeping_coroutines(sample& result) {
    thread_pool pool({.core_threads = workers});
    const scheduler timers(pool);
    const double before = resident_bytes();
    std::vector<future<void>> sleepers(result.size());
    for (future<void>& each : sleepers) each = sleep_for_an_hour(timers, pool);
    pool.wait_idle();
    result.record("each_bytes", (resident_bytes() - before) / static_cast<double>(result.size()));

    std::size_t were_asleep = 0;
    for (const future<void>& each : sleepers) were_asleep += each.cancel() ? 1 : 0;
    for (const future<void>& each : sleepers) each.wait();
    check_equal(were_asleep, result.size(), "coroutines asleep");
}

template <class Work>
void one_thread(sample& result) {
    time_summing<Work>(result, plain_sum<Work>);
}

template <class Work>
void add_against_tbb(const char* id, const char* title, std::size_t size, void (*ours)(sample&),
                     void (*theirs)(sample&)) {
    add({.id = id,
         .section = "Composition",
         .title = title,
         .size = size,
         .quick_size = 20,
         .contestants = {{"weir", ours}, {"oneTBB", theirs}, reference("one thread", one_thread<Work>)},
         .targets = {level("oneTBB")}});
}

const registration rows([] {
    add_against_tbb<even_work>("for-even", "parallel_for, even work, per index", 200'000, weir_for<even_work>,
                               tbb_for<even_work>);
    add_against_tbb<even_work>("for-short", "parallel_for, a loop of 5,000, per index", 5'000, weir_for<even_work>,
                               tbb_for<even_work>);
    add_against_tbb<skewed_work>("for-skewed", "parallel_for, skewed work, per index", 50'000, weir_for<skewed_work>,
                                 tbb_for<skewed_work>);
    add_against_tbb<even_work>("reduce-even", "parallel_reduce, even work, per index", 200'000, weir_reduce<even_work>,
                               tbb_reduce<even_work>);
    add_against_tbb<skewed_work>("reduce-skewed", "parallel_reduce, skewed work, per index", 50'000,
                                 weir_reduce<skewed_work>, tbb_reduce<skewed_work>);
    add({.id = "ordered-map",
         .section = "Composition",
         .title = "ordered_map against parallel_pipeline, uneven items, per item",
         .size = 1'000,
         .quick_size = 20,
         .contestants = {{"weir", weir_stream},
                         {"oneTBB", tbb_stream},
                         reference("oneTBB, read outside", tbb_stream_read_outside),
                         reference("one thread", one_thread<block_work>)},
         .targets = {level("oneTBB")},
         .note = "A pipeline's own two threads read its results. Read outside, a third keeps a window of futures."});
    add({.id = "for-on-thread-pool",
         .section = "Composition",
         .title = "A whole parallel_for of 100 cheap indexes, called from outside a thread_pool",
         .size = 2'000,
         .quick_size = 20,
         .contestants = {{"weir", [](sample& result) { whole_short_loops(result, fixed_pool(workers)); }},
                         reference(
                             "on fork_join_pool",
                             [](sample& result) { whole_short_loops(result, fork_join_pool({.threads = workers})); })},
         .note =
             "The other loop rows run on a fork_join_pool, whose caller takes part. On a thread_pool it only waits."});
    add({.id = "sleeping-coroutines",
         .section = "Composition",
         .title = "Memory for each of 100,000 coroutines asleep on two threads",
         .size = 100'000,
         .quick_size = 100,
         .contestants = {{"weir", sleeping_coroutines}},
         .targets = {at_most(1024, "each_bytes")},
         .once = true});
});

}  // namespace
}  // namespace weir::bench::compose_rows
