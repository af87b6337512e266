// Runs one scenario's steps on a pool, and collects its trace.
#pragma once

#include "command.hpp"
#include "gated_task.hpp"
#include "queue_mirror.hpp"
#include "snapshot.hpp"
#include "worker_threads.hpp"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace conformance {

class scenario {
public:
    scenario(const command& title, bool replace_workers) : replace_workers_(replace_workers), lines_{title.text()} {}

    /// Performs the step, waits for the pool to settle, and adds a line to the trace. Throws bad_input or stuck.
    void step(const command& line);

    /// Call it once, after the last step.
    [[nodiscard]] std::vector<std::string> take_trace();

    /// Stops the pool and releases every task. False if the pool did not terminate.
    [[nodiscard]] bool close();

private:
    std::string perform(const command& line);
    void act(const command& line);
    void create(const command& line);
    std::string offer(const command& line);
    bool remove(const gated_task& task);
    void expire();
    void shutdown_now();
    gated_task& find(const command& line);
    snapshot settled();

    bool replace_workers_;
    bool by_priority_ = false;
    std::vector<std::string> lines_;
    script_facts facts_;
    snapshot last_;
    worker_threads workers_;
    task_table tasks_;
    queue_mirror queue_;
    std::map<std::size_t, handed_back> handed_back_;  // by line of the trace
    std::optional<weir::thread_pool> pool_;           // last, so that it is destroyed first
};

}  // namespace conformance
