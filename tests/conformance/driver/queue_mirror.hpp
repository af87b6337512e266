// What the driver believes to be queued. The trace takes one thing from it: the id of a cancelled task that
// shutdown_now() handed back, which has no captures left to be known by.
#pragma once

#include "gated_task.hpp"

#include <cstddef>
#include <string>
#include <vector>

namespace conformance {

class queue_mirror {
public:
    void add(const gated_task& task, bool by_priority);
    void remove(const gated_task& task);
    void purge();

    /// Drops what has left a settled pool that holds `queued` tasks.
    void follow(std::size_t queued);

    [[nodiscard]] std::vector<const gated_task*> take_all();

private:
    std::vector<const gated_task*> tasks_;
};

/// The tasks that one shutdown_now() returned, which stay pending until the scenario ends.
struct handed_back {
    std::vector<weir::task> tasks;
    std::vector<const gated_task*> believed;

    /// A weir::task does not say who it is, so this destroys them one by one and sees whose captures die.
    std::vector<std::string> destroy_and_name(const task_table& table);
};

}  // namespace conformance
