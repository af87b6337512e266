// The workers that have no task.
//
// A worker that is *searching* will look at the queue again without being woken. One that is *parked* is on a list,
// newest first, until another thread *calls* it, which makes it a searcher or gives it a task.
//
// Where tasks are given straight to workers, one that is *finishing* (see thread_host) is on a second list, and is
// given a task if none is parked.
//
// A submitter pushes and then reads the counts. A worker that stops searching changes the counts and then reads the
// queue. So either the submitter sees no searcher and calls one, or the last searcher sees the task.
//
// While the *alarm* is set, a call that finds no worker parked goes to the pool's lookout, which may add one. Whoever
// sets the alarm reads the queue afterwards, as a worker that stops searching does.
#pragma once

#include <weir/detail/sys.hpp>
#include <weir/task.hpp>

#include <cstddef>
#include <cstdint>

#include "pool/task_offer.hpp"

namespace weir::detail {

/// One worker's place in the set.
class sleeper {
public:
    /// For a parked worker. Returns true once it has been called; false after a nudge, at the deadline, or for no
    /// reason.
    bool sleep_until(sys::time_point deadline) noexcept;
    [[nodiscard]] bool is_called() const noexcept { return signal_.load() == called; }
    [[nodiscard]] bool disturbed() const noexcept { return signal_.load() != watching; }

    /// Filled by idle_set::give_to_idle_worker() or park(), for the worker to empty once it is not parked.
    task mailbox;

private:
    friend class idle_set;
    static constexpr std::uint32_t watching = 0, asleep = 1, nudged = 2, called = 3;

    sys::word signal_ = called;
    sleeper* newer_ = nullptr;
    sleeper* older_ = nullptr;
    bool finishing_ = false;
};

/// Hears of tasks that no idle worker will take.
class lookout {
public:
    lookout(const lookout&) = delete;
    lookout& operator=(const lookout&) = delete;

    /// Under no lock.
    virtual void on_alarm() noexcept = 0;
    /// The pool's run state or settings have changed.
    virtual void on_nudge() noexcept = 0;

protected:
    lookout() = default;
    ~lookout() = default;
};

class alignas(sys::false_sharing_size) idle_set {
public:
    explicit idle_set(std::size_t most_searchers) noexcept : most_searchers_(most_searchers) {}

    /// Before the pool has a task.
    void report_to(lookout& watcher) noexcept { lookout_ = &watcher; }
    void set_alarm() noexcept {
        if ((counts_.load() & alarm) == 0) counts_.fetch_or(alarm);
    }
    void clear_alarm() noexcept { counts_.fetch_and(~alarm); }

    /// After a push, or after the last searcher has seen a task that it will not take.
    void ensure_searcher() noexcept {
        if (lacks_searcher()) call_searcher();
    }

    /// Whether that would call one.
    [[nodiscard]] bool lacks_searcher() const noexcept { return needs_searcher(counts_.load()); }

    /// Moves `work` to the most recently parked worker, or else to one that is finishing.
    bool give_to_idle_worker(task& work) noexcept;

    /// Where give_to_idle_worker() would fail or need a wake-up, first holds `work` out for a moment to whichever of
    /// the pool's `workers` is next to park. Returns whether one took it.
    bool hold_out(task& work, std::size_t workers) noexcept;

    /// Has every parked worker check again whether it should be, without losing its place.
    void nudge_all() noexcept;

    /// False if there are enough searchers. One more is allowed if it `expects_task`, since another may be off its
    /// core.
    bool try_start_search(bool expects_task = false) noexcept;
    /// Returns whether this was the last searcher, and there is someone to call.
    bool stop_search() noexcept { return needs_searcher(counts_.fetch_sub(one_searcher) - one_searcher); }

    /// For a worker whose mailbox is empty. It may not look there again until it has called one of the next two.
    void start_finishing(sleeper& worker) noexcept;
    void stop_finishing(sleeper& worker) noexcept;
    /// False if a task was being held out, or was given to the worker as it finished. That is then in the mailbox, and
    /// the worker is neither parked nor searching.
    bool park(sleeper& worker, bool was_searching, bool was_finishing = false) noexcept;
    void prefetch_offer() const noexcept { offer_.prefetch(); }
    /// Afterwards the worker is a searcher, unless its mailbox holds a task.
    void unpark(sleeper& worker) noexcept;
    /// The same in one step with `retire()`, if the worker has not been called and that returns true.
    template <class F>
    bool unpark_to(sleeper& worker, const F& retire) noexcept {
        const sys::lock held(mutex_);
        if (worker.is_called() || !retire()) return false;
        call(worker);
        return true;
    }

    /// Whether no worker is searching or parked.
    [[nodiscard]] bool empty() const noexcept { return (counts_.load() & ~alarm) == 0; }
    [[nodiscard]] std::size_t parked() const noexcept {
        return static_cast<std::size_t>((counts_.load() & ~alarm) / one_parked);
    }

    /// Calls `function` while no worker can park or be called.
    template <class F>
    auto while_frozen(const F& function) {
        const sys::lock held(mutex_);
        return function();
    }

private:
    static constexpr std::uint64_t one_searcher = 1;
    static constexpr std::uint64_t one_parked = std::uint64_t{1} << 32U;
    static constexpr std::uint64_t alarm = std::uint64_t{1} << 63U;

    static bool needs_searcher(std::uint64_t counts) noexcept { return counts != 0 && counts % one_parked == 0; }

    void call_searcher() noexcept;
    const sys::word* call(sleeper& worker) noexcept;
    static void link(sleeper*& newest, sleeper& worker) noexcept;
    static void unlink(sleeper*& newest, sleeper& worker) noexcept;
    void end_finishing(sleeper& worker) noexcept;
    [[nodiscard]] bool needs_offer(std::size_t workers) const noexcept;

    sys::paired<std::uint64_t> counts_ = 0;
    const std::size_t most_searchers_;
    sys::mutex mutex_;
    sleeper* newest_ = nullptr;
    sleeper* newest_finishing_ = nullptr;
    bool offered_ = false;  // on the lock's cache line, so that most workers never fetch the offer's
    lookout* lookout_ = nullptr;
    task_offer offer_;
};

}  // namespace weir::detail
