// The memory of a FIFO queue, and of a priority queue's inbox.
#pragma once

#include <weir/detail/sys.hpp>
#include <weir/task.hpp>

#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

namespace weir::detail {

/// A header, followed in memory by `length` slots of one cache line each. A slot with no task holds an empty one.
struct alignas(sys::cache_line) segment {
    segment* next = nullptr;
    std::uint64_t first = 0;  ///< the ticket number of its first slot
    std::size_t length = 0;
    std::size_t withdrawn = 0;  ///< slots emptied out of turn
    void* memory = nullptr;

    [[nodiscard]] task* begin() noexcept { return reinterpret_cast<task*>(this + 1); }
    [[nodiscard]] task* end() noexcept { return begin() + length; }
};

/// One end's place in a list of segments.
struct segment_cursor {
    explicit segment_cursor(segment& start) noexcept { enter(start); }
    void enter(segment& next) noexcept {
        current = &next;
        slot = next.begin();
        last = next.end();
    }

    /// For the head, at the end of its segment, which it returns.
    segment& move_on() noexcept {
        segment& used = *current;
        enter(*used.next);
        return used;
    }

    /// For the tail, at the end of its segment. The head follows the link only after it has read a count that includes
    /// a task beyond it.
    void extend(segment& next, std::uint64_t its_first) noexcept {
        next.first = its_first;
        current->next = &next;
        enter(next);
        for (std::size_t index = 0; index < prefetched_slots; ++index) sys::prefetch(slot, index * sizeof(task));
    }

    /// For the tail, once it has a slot. Returns the next.
    task* append(task& work) noexcept {
        task* const filled = slot++;
        sys::prefetch(filled, prefetched_slots * sizeof(task));
        ::new (filled) task(std::move(work));
        return filled + 1;
    }

    /// A worker was the last to write to a slot. Fetching it this far ahead takes 15% off the `empty-4` benchmark.
    static constexpr std::size_t prefetched_slots = 16;

    segment* current = nullptr;
    task* slot = nullptr;  ///< the next to use
    task* last = nullptr;
};

/// Makes segments, and keeps used ones for reuse until trim().
class segment_store {
public:
    segment_store() = default;
    segment_store(const segment_store&) = delete;
    segment_store& operator=(const segment_store&) = delete;
    ~segment_store();

    /// A segment of empty slots, for a queue that holds `backlog` tasks.
    segment& take(std::size_t backlog);
    /// Its slots are empty. One that has none is a queue's own, and is left alone.
    void give_back(segment& used) noexcept;
    /// The same for the whole list from `first` on, whose tasks it destroys.
    void give_back_all(segment& first, bool has_tasks) noexcept;

    /// Makes segments until `tasks` fit.
    void reserve(std::size_t tasks);
    /// Has trim() keep room for `tasks`.
    void keep(std::size_t tasks) noexcept;
    void trim() noexcept;

private:
    segment& make(std::size_t length);
    segment* take_spare(std::size_t if_more_slots_than) noexcept;

    sys::mutex mutex_;
    segment* spares_ = nullptr;
    // Relaxed throughout: these only decide how much memory is kept.
    sys::stat_counter<std::size_t> spare_slots_ = 0;
    sys::stat_counter<std::size_t> all_slots_ = 0;
    sys::stat_counter<std::size_t> kept_slots_ = 0;
};

}  // namespace weir::detail
