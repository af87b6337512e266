#include "snapshot.hpp"

#include "command.hpp"

#include <sstream>
#include <thread>

namespace conformance {
namespace {

// A snapshot is believed once it has been the same this many times, over at least this long.
constexpr int settle_repeats = 3;
constexpr std::chrono::microseconds settle_span{150};

struct task_census {
    std::size_t waiting = 0, finished = 0;
};

void require(snapshot& now, bool condition, std::string_view otherwise) {
    if (!condition && now.unsettled.empty()) now.unsettled = otherwise;
}

task_census look_at_tasks(snapshot& now, const task_table& tasks) {
    task_census census;
    for (const auto& [id, task] : tasks) {
        const std::string_view future = task.future_state();
        if (!future.empty()) now.futures[id] = future;
        const gated_task::phase phase = task.current_phase();
        require(now, phase != gated_task::phase::leaving, "a task has yet to leave its gate");
        if (phase == gated_task::phase::gated) {
            now.running.push_back(id);
        } else if (phase == gated_task::phase::left) {
            require(now, future != "pending", "a finished task's future is pending");
            ++census.finished;
        } else if (task.captures_alive() && !task.cancelled_while_waiting()) {
            ++census.waiting;
        }
    }
    return census;
}

void look_at_pool(snapshot& now, const weir::thread_pool& pool) {
    const weir::pool_stats stats = pool.stats();
    now.state = pool.state();
    now.threads = stats.threads;
    now.active = stats.active_threads;
    now.largest = stats.largest_threads;
    now.queued = stats.queued;
    now.completed = stats.completed;
}

// The four conditions of README.md.
void require_rest(snapshot& now, const script_facts& facts) {
    const bool open = now.state == weir::run_state::running;
    const bool some_idle = now.threads > now.running.size();
    require(now, now.active == now.running.size(), "active_threads is not the number of gated tasks");
    require(now, !some_idle || (now.queued == 0 && open && now.threads <= facts.max),
            "an idle worker has something to do");
    require(now, now.threads > 0 || (now.queued == 0 && (open || now.state == weir::run_state::terminated)),
            "no worker, yet tasks are queued or termination is due");
    require(now, !facts.expiring || !some_idle || (!facts.core_timeout && now.threads <= facts.core),
            "an idle worker has yet to expire");
}

snapshot look(const weir::thread_pool& pool, const task_table& tasks, const worker_threads& workers,
              const script_facts& facts) {
    snapshot now;
    const task_census census = look_at_tasks(now, tasks);
    look_at_pool(now, pool);
    require_rest(now, facts);

    // These hold for any correct pool at rest, and make up for counters that are not read at one instant.
    require(now, census.waiting <= now.queued + facts.handed_back_alive,
            "a task is neither queued, running nor destroyed");
    require(now, now.completed >= census.finished, "completed misses a task that returned or threw");
    require(now, !facts.held || now.held() == *facts.held, "queued + running + completed lost or gained a task");
    require(now, workers.exactly(now.threads), "a thread is starting or exiting");
    if (now.unsettled.empty()) require(now, workers.all_asleep(), "a worker is not asleep");
    return now;
}

std::string_view trace_name(weir::run_state state) {
    if (state == weir::run_state::running) return "running";
    return state == weir::run_state::terminated ? "terminated" : "shutdown";
}

}  // namespace

std::string snapshot::describe(const snapshot& previous) const {
    std::vector<std::string> ids, changes;
    ids.reserve(running.size());
    for (const int id : running) ids.push_back(std::to_string(id));
    for (const auto& [id, future] : futures) {
        const auto before = previous.futures.find(id);
        if (before != previous.futures.end() && before->second == future) continue;
        changes.push_back(std::to_string(id) + ":" + std::string(future));
    }
    std::ostringstream out;
    out << " state=" << trace_name(state) << " size=" << threads << " largest=" << largest << " queued=" << queued
        << " running=" << trace_list(ids) << " completed=" << completed << " futures=" << trace_list(changes);
    return out.str();
}

snapshot settle(const weir::thread_pool& pool, const task_table& tasks, const worker_threads& workers,
                const script_facts& facts) {
    const auto start = std::chrono::steady_clock::now();
    auto same_since = start;
    snapshot before;
    for (int repeats = 0;; std::this_thread::sleep_for(std::chrono::microseconds(20))) {
        snapshot now = look(pool, tasks, workers, facts);
        const auto time = std::chrono::steady_clock::now();
        if (repeats == 0 || now != before || !now.unsettled.empty()) {
            before = now;
            same_since = time;
            repeats = 0;
        }
        if (now.unsettled.empty()) {
            if (++repeats >= settle_repeats && time - same_since >= settle_span) return now;
        } else if (time - start > patience) {
            throw stuck("did not settle (" + std::string(now.unsettled) + "): active=" + std::to_string(now.active) +
                        now.describe({}));
        }
    }
}

}  // namespace conformance
