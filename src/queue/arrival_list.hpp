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

#include "core/caught.hpp"

namespace weir::detail {

/// They are kept in *runs*, the first of which are short. A long backlog in linked nodes would cost a cache miss for
/// each task, and in one array it would be copied, and its pages faulted in, for every burst. A run's memory is
/// recycled once its last task has left, and the spent runs are cleared away once they are the larger part.
class arrival_list {
public:
    [[nodiscard]] bool empty() const noexcept { return live_runs_ == 0; }

    /// `number` is higher than any before. If this throws, the task is intact.
    [[gnu::always_inline, gnu::flatten]] void append(task& work, std::uint64_t number) {
        if (runs_.empty() || runs_.back().is_full()) add_run(number);
        run& last = runs_.back();
        last.entries.emplace_back(work, number);
        ++last.tasks;
    }

    /// Unless it is empty. `into` is.
    [[gnu::always_inline]] void take_oldest(task& into) noexcept {
        run& oldest = runs_[first_];
        while (!oldest.entries[oldest.first].work) ++oldest.first;
        ::new (&into) task(std::move(oldest.entries[oldest.first].work));
        ++oldest.first;
        if (--oldest.tasks == 0) [[unlikely]]
            retire(oldest);
    }

    /// False if that task has left, or its state is not `expected`.
    bool try_take(std::uint64_t number, const future_state* expected, task& into) noexcept {
        const auto beyond = std::ranges::upper_bound(runs_, number, {}, &run::first_number);
        if (beyond == runs_.begin()) return false;
        run& holder = *std::prev(beyond);
        const auto found = std::ranges::lower_bound(holder.entries, number, {}, &entry::number);
        if (found == holder.entries.end() || found->number != number) return false;
        if (!found->work || task_access::state(found->work) != expected) return false;
        into = std::move(found->work);
        if (--holder.tasks == 0) {
            retire(holder);
        } else if (holder.is_full()) {
            shrink_if_sparse(holder);
        }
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

private:
    struct entry {
        entry(task& taken, std::uint64_t its_number) noexcept : work(std::move(taken)), number(its_number) {}

        task work;  ///< empty once it has been taken
        std::uint64_t number;
    };

    struct run {
        /// So is one that is spent.
        [[nodiscard]] bool is_full() const noexcept { return entries.size() == entries.capacity(); }
        /// The processor follows on from the first few by itself. 4% of the `priority` benchmark.
        void prefetch() const noexcept {
            for (std::size_t offset = 0; offset < short_run * sizeof(entry); offset += sys::cache_line)
                sys::prefetch(entries.data(), offset);
        }

        std::vector<entry, block_allocator<entry>> entries;
        std::uint64_t first_number = 0;
        std::uint32_t first = 0;  ///< no task is before it
        std::uint32_t tasks = 0;
    };

    // A list of more than a few runs gets long ones. Each run of a long backlog is a miss in the caches, so with only
    // short ones the `priority` benchmark takes 15% longer.
    static constexpr std::size_t short_run = 7;
    static constexpr std::size_t short_runs = 8;
    static constexpr std::size_t long_run = sys::page_block / sizeof(entry);
    static constexpr std::size_t spent_runs_allowed = 64;
    static constexpr std::size_t runs_kept = 1024;

    [[gnu::noinline]] void add_run(std::uint64_t number) {
        if (!runs_.empty()) shrink_if_sparse(runs_.back());
        run fresh = {.entries = {}, .first_number = number};
        fresh.entries.reserve(live_runs_ < short_runs ? std::min(1 + 2 * live_runs_, short_run) : long_run);
        runs_.push_back(std::move(fresh));
        ++live_runs_;
    }

    /// For a full run. A long one would otherwise keep all of its memory for one task that is starved.
    static void shrink_if_sparse(run& holder) noexcept {
        if (holder.entries.size() <= short_run || holder.tasks > short_run) return;
        decltype(holder.entries) kept;
        if (caught([&] { kept.reserve(holder.tasks); })) return;
        for (entry& each : holder.entries) {
            if (each.work) kept.emplace_back(each.work, each.number);
        }
        holder.entries.swap(kept);
        holder.first = 0;
    }

    [[gnu::noinline]] void retire(run& spent) noexcept {
        decltype(spent.entries)().swap(spent.entries);
        if (--live_runs_ == 0) return clear();
        while (runs_[first_].tasks == 0) ++first_;
        if (first_ + 1 < runs_.size()) runs_[first_ + 1].prefetch();
        if (runs_.size() < 2 * live_runs_ + spent_runs_allowed) return;
        std::erase_if(runs_, [](const run& each) { return each.tasks == 0; });
        first_ = 0;
    }

    void clear() noexcept {
        runs_.capacity() > runs_kept ? decltype(runs_)().swap(runs_) : runs_.clear();
        first_ = 0;
    }

    std::vector<run, block_allocator<run>> runs_;
    std::size_t first_ = 0;  // the first run that is not spent
    std::size_t live_runs_ = 0;
};

}  // namespace weir::detail
