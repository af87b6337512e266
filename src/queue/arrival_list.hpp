// Numbered tasks in order of arrival, of which any may leave.
#pragma once

#include <weir/detail/core/block.hpp>
#include <weir/task.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>
#include <vector>

namespace weir::detail {

/// They are kept in *runs* of a few. A long backlog in linked nodes would cost a cache miss for each task, and in one
/// array it would be copied, and its pages faulted in, for every burst. A run's memory is recycled once its last task
/// has left, and the spent runs are cleared away once they are the larger part.
class arrival_list {
public:
    struct entry {
        entry(task& taken, std::uint64_t its_number) noexcept : work(std::move(taken)), number(its_number) {}

        task work;  ///< empty once it has been taken
        std::uint64_t number;
    };

    /// The first run is this long, and each later one longer.
    explicit arrival_list(std::size_t first_run = 1) noexcept : first_run_(first_run) {}

    [[nodiscard]] bool empty() const noexcept { return live_runs_ == 0; }

    /// `number` is higher than any before. If this throws, the task is intact.
    [[gnu::always_inline, gnu::flatten]] void append(task& work, std::uint64_t number) {
        if (runs_.empty() || runs_.back().is_full()) add_run(number);
        run& last = runs_.back();
        last.entries.emplace_back(work, number);
        ++last.tasks;
    }

    /// Unless it is empty. `take(entry)` must move the task, or throw.
    template <class Take>
    [[gnu::always_inline]] void take_oldest(const Take& take) {
        run& oldest = runs_[first_];
        while (!oldest.entries[oldest.first].work) ++oldest.first;
        take(oldest.entries[oldest.first]);
        ++oldest.first;
        note_taken(oldest);
    }

    /// False if that task has left, or its state is not `expected`.
    bool try_take(std::uint64_t number, const future_state* expected, task& into) noexcept {
        const auto beyond = std::ranges::upper_bound(runs_, number, {}, &run::first_number);
        if (beyond == runs_.begin()) return false;
        run& holder = *std::prev(beyond);
        const auto found = std::ranges::find(holder.entries, number, &entry::number);
        if (found == holder.entries.end() || !found->work || task_access::state(found->work) != expected) return false;
        into = std::move(found->work);
        note_taken(holder);
        return true;
    }

    /// Calls `stops(number, task)` for each task, oldest first, until that is true. Returns whether it was.
    template <class Predicate>
    bool visit_until(const Predicate& stops) const {
        return std::any_of(runs_.begin() + static_cast<std::ptrdiff_t>(first_), runs_.end(), [&](const run& each) {
            return std::ranges::any_of(each.entries,
                                       [&](const entry& one) { return one.work && stops(one.number, one.work); });
        });
    }

    /// As many as fit in a block that is kept after a burst.
    static constexpr std::size_t longest_run = 7;

private:
    struct run {
        /// So is one that is spent.
        [[nodiscard]] bool is_full() const noexcept { return entries.size() == entries.capacity(); }
        void prefetch() const noexcept {
            for (std::size_t offset = 0; offset < entries.size() * sizeof(entry); offset += sys::cache_line)
                sys::prefetch(entries.data(), offset);
        }

        std::vector<entry, block_allocator<entry>> entries;
        std::uint64_t first_number = 0;
        std::uint32_t first = 0;  ///< no task is before it
        std::uint32_t tasks = 0;
    };

    static constexpr std::size_t runs_ahead = 2;
    static constexpr std::size_t spent_runs_allowed = 64;
    static constexpr std::size_t runs_kept = 1024;

    [[gnu::noinline]] void add_run(std::uint64_t number) {
        run fresh = {.entries = {}, .first_number = number};
        fresh.entries.reserve(std::min(first_run_ + 2 * live_runs_, longest_run));
        runs_.push_back(std::move(fresh));
        ++live_runs_;
    }

    void note_taken(run& holder) noexcept {
        if (--holder.tasks == 0) [[unlikely]]
            retire(holder);
    }

    [[gnu::noinline]] void retire(run& spent) noexcept {
        decltype(spent.entries)().swap(spent.entries);
        if (--live_runs_ == 0) return clear();
        while (runs_[first_].tasks == 0) ++first_;
        if (first_ + runs_ahead < runs_.size()) runs_[first_ + runs_ahead].prefetch();
        if (runs_.size() < 2 * live_runs_ + spent_runs_allowed) return;
        std::erase_if(runs_, [](const run& each) { return each.tasks == 0; });
        first_ = 0;
    }

    void clear() noexcept {
        runs_.capacity() > runs_kept ? decltype(runs_)().swap(runs_) : runs_.clear();
        first_ = 0;
    }

    std::vector<run, block_allocator<run>> runs_;
    std::size_t first_run_;
    std::size_t first_ = 0;  // the first run that is not spent
    std::size_t live_runs_ = 0;
};

}  // namespace weir::detail
