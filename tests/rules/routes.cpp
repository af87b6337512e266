// The rows of the table: each is a way of sending a task, and what lies between that and the pool.
#include <weir/blocking_queue.hpp>
#include <weir/blocking_scope.hpp>
#include <weir/continuation.hpp>
#include <weir/coroutine.hpp>
#include <weir/manual_clock.hpp>
#include <weir/ordered_map.hpp>
#include <weir/parallel.hpp>
#include <weir/scheduler.hpp>
#include <weir/semaphore.hpp>
#include <weir/task_group.hpp>

#include "rules/rig.hpp"
#include "rules/route.hpp"
#include "support/composition.hpp"
#include "support/gate.hpp"

#include <array>
#include <optional>

namespace weir::test {
namespace {

/// Gives `send` the job as a callable that returns an int, or else a future of one. It ignores its arguments.
template <class Send>
void with_callable(job& work, const Send& send) {
    const auto returning = [&work](auto result) {
        return [&work, result, capture = std::move(work.capture)](std::same_as<int> auto... /*index*/) {
            work.body();
            return result();
        };
    };
    work.rest ? send(returning(std::ref(work.rest))) : send(returning([] { return 0; }));
}

void by_submit(const executor& on, job& work) {
    with_callable(work, [&](auto call) { on.submit(std::move(call), work.options).get(); });
}

void by_submit_with_timeout(const executor& on, job& work) {
    work.options.timeout = std::chrono::hours(1);
    by_submit(on, work);
}

void by_submit_in_blocking_scope(const executor& on, job& work) {
    work.body = [body = std::move(work.body)] {
        const blocking_scope blocked;
        body();
    };
    by_submit(on, work);
}

void by_submit_and_finally(const executor& on, job& work) {
    with_callable(work,
                  [&](auto call) { on.submit(std::move(call), work.options).finally(inline_executor(), [] {}).get(); });
}

void by_wait_in_place(const executor& on, job& work) {
    on.submit([&] { by_submit(on, work); }).get();
}

void by_group(const executor& on, job& work) {
    task_group group(on);
    with_callable(work, [&](auto call) { group.spawn(std::move(call), work.options); });
    group.wait();
}

void by_group_in_a_task(const executor& on, job& work) {
    on.submit([&] { by_group(on, work); }).get();
}

void by_loop(const executor& on, job& work) {
    with_callable(work, [&](auto call) { parallel_for(on, 0, 1, call); });
}

void by_ordered_map(const executor& on, job& work) {
    with_callable(work, [&](auto call) {
        for (const int result : ordered_map(on, std::array{0}, std::move(call))) EXPECT_EQ(result, 0);
    });
}

void continue_with(future<int> source, const executor& on, job& work) {
    with_callable(work, [&](auto call) { std::move(source).then(on, std::move(call), work.options).get(); });
}

void by_then(const executor& on, job& work) {
    continue_with(ready_with(0), on, work);
}

void by_permit(const executor& on, job& work) {
    semaphore one(1);
    std::optional<permit> held = one.try_acquire();
    future<int> granted = one.acquire().then(inline_executor(), [](permit /*given_back*/) { return 0; });
    held.reset();
    continue_with(std::move(granted), on, work);
}

void by_take(const executor& on, job& work) {
    auto items = blocking_queue<int>::unbounded();
    future<int> taken =
        items.take_async().then(inline_executor(), [](std::optional<int> item) { return item.value_or(1); });
    items.put(0);
    continue_with(std::move(taken), on, work);
}

future<void> job_as_coroutine(executor on, job& work) {
    const std::shared_ptr<void> capture = std::move(work.capture);
    co_await resume_on(on);
    work.body();
    if (work.rest) co_await work.rest();
}

void by_coroutine(const executor& on, job& work) {
    job_as_coroutine(on, work).get();
}

future<void> await_job(executor on, job& work) {
    co_await resume_on(on);
    co_await job_as_coroutine(on, work);
}

/// Another thread could cancel a future that has a name, so its coroutine stays a task of its own.
future<void> await_named_job(executor on, job& work) {
    co_await resume_on(on);
    future<void> named = job_as_coroutine(on, work);
    co_await named;
}

void by_named_coroutine(const executor& on, job& work) {
    await_named_job(on, work).get();
}

void by_awaited_coroutine(const executor& on, job& work) {
    await_job(on, work).get();
}

void by_timer(const executor& on, job& work) {
    manual_clock clock;
    const scheduler timers(on, {.clock = &clock});
    future<int> result;
    with_callable(work, [&](auto call) {
        result = timers.schedule_after(std::chrono::seconds(1), std::move(call), work.options);
    });
    clock.advance(std::chrono::seconds(1));
    result.get();
}

/// The first branch ends only once the second has begun, so that one is stolen.
void by_steal(const executor& on, job& work) {
    const gate taken;
    const auto fork = [&, capture = std::move(work.capture)] {
        taken.open();
        work.body();
    };
    on.submit([&] { parallel_invoke(taken.blocker(), fork); }, work.options).get();
}

void by_caller_runs(const executor& on, job& work) {
    const gate hold;
    hold.occupy(on);
    by_submit(on, work);
}

/// A user's backend that passes every task on.
class passing_on final : public executor_backend {
public:
    passing_on(executor below, bool says_so) : below_(std::move(below)), says_so_(says_so) {}

    void execute(task work, const task_options& options) override { below_.execute(std::move(work), options); }
    bool try_execute(task& work, const task_options& options) override { return below_.try_execute(work, options); }
    [[nodiscard]] const executor* wrapped_executor() const noexcept override { return says_so_ ? &below_ : nullptr; }

private:
    executor below_;
    bool says_so_;
};

executor directly(const executor& below) {
    return below;
}

executor via_strand(const executor& below) {
    return strand(below);
}

executor via_limit(const executor& below) {
    return limited(below, 2);
}

executor via_key(const executor& below) {
    return executor::from(std::make_shared<one_key>(below));
}

executor via_fair_key(const executor& below) {
    return fair_executor<int>(below, 2).get_executor(7);
}

executor via_named_limit(const executor& below) {
    return limited(below, 2, {.name = "named"});
}

executor via_wrapper(const executor& below) {
    return executor::from(std::make_shared<passing_on>(below, true));
}

executor via_opaque(const executor& below) {
    return executor::from(std::make_shared<passing_on>(below, false));
}

template <auto Upper, auto Lower>
executor via_both(const executor& below) {
    return Upper(Lower(below));
}

}  // namespace

const std::vector<route>& all_routes() {
    static const std::vector<route> routes = {
        {"Worker", by_submit, directly},
        {"WorkerWithFuture", by_submit, directly, returns_future},
        {"WithTimeout", by_submit_with_timeout, directly},
        {"WaitInPlace", by_wait_in_place, directly, carried},
        {"Group", by_group, directly},
        {"Loop", by_loop, directly, no_options},
        {"LoopWithFuture", by_loop, directly, no_options | returns_future},
        {"OrderedMap", by_ordered_map, directly, no_options},
        {"Strand", by_submit, via_strand, serial},
        {"Limit", by_submit, via_limit},
        {"LimitWithFuture", by_submit, via_limit, returns_future},
        {"Key", by_submit, via_key, serial},
        {"Fair", by_submit, via_fair_key},
        {"FairWithFuture", by_submit, via_fair_key, returns_future},
        {"Continuation", by_then, directly, triggered},
        {"Coroutine", by_coroutine, directly, no_options},
        {"Timer", by_timer, directly, triggered},
        {"Steal", by_steal, directly, stolen},
        {"OnForkJoin", by_submit, directly, with_deque},
        {"GroupOnForkJoin", by_group, directly, with_deque},
        {"CoroutineOnForkJoin", by_coroutine, directly, with_deque | no_options},
        {"StrandOnForkJoin", by_submit, via_strand, with_deque | serial},
        {"FromOwnDeque", by_wait_in_place, directly, with_deque | carried},
        {"GroupFromOwnDeque", by_group_in_a_task, directly, with_deque | carried},
        {"CoroutineFromOwnDeque", by_named_coroutine, directly, with_deque | carried | no_options},
        {"CoroutineInALentStretch", by_awaited_coroutine, directly, with_deque | carried | no_options},
        {"CallerRuns", by_caller_runs, directly, on_caller | carried},
        {"Wrapper", by_submit, via_wrapper},
        {"OpaqueBackend", by_submit, via_opaque},
        {"GroupOnStrandOnLimit", by_group, via_both<via_strand, via_limit>},
        {"GroupOnOpaqueBackend", by_group, via_opaque},
        {"LoopOnLimit", by_loop, via_limit, no_options},
        {"LoopOnWrapper", by_loop, via_wrapper, no_options},
        {"ContinuationOnStrand", by_then, via_strand, triggered | serial},
        {"CoroutineOnLimit", by_coroutine, via_limit, no_options},
        {"TimerOnWrapper", by_timer, via_wrapper, triggered},
        {"WithTimeoutOnLimit", by_submit_with_timeout, via_limit},
        {"CoroutineOnFair", by_coroutine, via_fair_key, no_options},
        {"GroupOnStrandOnFair", by_group, via_both<via_strand, via_fair_key>},
        {"FairOnNamedLimit", by_submit_with_timeout, via_both<via_fair_key, via_named_limit>},
        {"ThroughFinally", by_submit_and_finally, directly},
        {"AfterPermit", by_permit, directly, triggered},
        {"AfterTake", by_take, directly, triggered},
        {"InBlockingScope", by_submit_in_blocking_scope, directly},
        {"OnAdaptive", by_submit_in_blocking_scope, directly, self_sizing},
        {"OnDelayBounded", by_submit, directly, by_delay},
        {"GroupOnFairOnUntuned", by_group, via_fair_key, self_sizing | by_delay},
        {"StrandOnWrapper", by_submit, via_both<via_strand, via_wrapper>, serial},
        {"LimitOnOpaqueBackend", by_submit, via_both<via_limit, via_opaque>, pool_hidden},
    };
    return routes;
}

}  // namespace weir::test
