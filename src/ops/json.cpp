// The only file that includes nlohmann/json, which is slow to compile.
#include "ops/json.hpp"

#include <weir/ops/dump.hpp>

#include "ops/setting_names.hpp"

#include <nlohmann/json.hpp>

#include <array>
#include <chrono>
#include <ctime>

#include <unistd.h>

namespace weir::ops {
namespace {

using json = nlohmann::ordered_json;

std::string text_of(const json& value, int indent = -1) {
    return value.dump(indent, ' ', false, json::error_handler_t::replace);
}

double in_seconds(std::chrono::nanoseconds time) {
    return std::chrono::duration<double>(time).count();
}

double in_microseconds(std::chrono::nanoseconds time) {
    return std::chrono::duration<double, std::micro>(time).count();
}

json limit_or_null(std::optional<std::size_t> limit) {
    return limit ? json(*limit) : json();
}

std::string utc_now() {
    const std::time_t now = std::time(nullptr);
    std::tm parts{};
    std::array<char, 32> text{};
    return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts))};
}

json thread_entry(const worker_info& worker) {
    json entry{{"tid", std::to_string(worker.os_id)},
               {"name", worker.name},
               {"state", worker.busy ? "RUNNABLE" : "WAITING"},
               {"stack", json::array()}};
    if (worker.busy) {
        entry["task"] = {{"label", *worker.label != '\0' ? json(worker.label) : json()},
                         {"ageSeconds", in_seconds(worker.busy_for)}};
    }
    return entry;
}

void add_pool_fields(json& entry, const pool_snapshot& pool) {
    entry["state"] = to_string(pool.state);
    entry["coreThreads"] = pool.core_threads;
    entry["maxThreads"] = limit_or_null(pool.max_threads);
    entry["queue"] = name_of(pool.queue);
    entry["queueCapacity"] = limit_or_null(pool.queue_capacity);
    entry["onOverload"] = name_of(pool.on_overload);
    const pool_stats& stats = pool.stats;
    entry["stats"] = {{"threads", stats.threads},
                      {"activeThreads", stats.active_threads},
                      {"largestThreads", stats.largest_threads},
                      {"queued", stats.queued},
                      {"submitted", stats.submitted},
                      {"completed", stats.completed},
                      {"failed", stats.failed},
                      {"rejected", stats.rejected},
                      {"ranOnCaller", stats.ran_on_caller},
                      {"dropped", stats.dropped}};
    json& threads = entry["threads"] = json::array();
    for (const worker_info& worker : pool.workers) threads.push_back(thread_entry(worker));
}

/// Pairs of an upper bound in seconds and a count, with eight bounds to each doubling, leaving out the empty ones.
json occupied_buckets(const histogram& times) {
    json buckets = json::array();
    std::uint64_t counted = 0;
    const std::uint64_t all = times.count();
    for (std::int64_t eighth = 8; counted < all && eighth < (std::int64_t{1} << 58U); eighth *= 2) {
        for (std::int64_t step = 9; step <= 16; ++step) {
            const std::chrono::nanoseconds bound(eighth * step);
            const std::uint64_t total = times.count_up_to(bound);
            if (total > counted) buckets.push_back({in_seconds(bound), total - counted});
            counted = total;
        }
    }
    return buckets;
}

json naming_event(const char* kind, const timeline::row& row, const std::string& name) {
    return {{"ph", "M"}, {"name", kind}, {"pid", row.pool_id}, {"tid", row.os_id}, {"args", {{"name", name}}}};
}

json slice_event(const timeline::slice& slice, const timeline::row& row) {
    json event{{"ph", "X"},
               {"name", *slice.label != '\0' ? slice.label : "task"},
               {"pid", row.pool_id},
               {"tid", row.os_id},
               {"ts", in_microseconds(slice.start)},
               {"dur", in_microseconds(slice.length)}};
    if (slice.unfinished) event["args"]["unfinished"] = true;
    return event;
}

}  // namespace

std::string dump_json() {
    json containers = json::array();
    for (const pool_snapshot& pool : snapshot_pools()) {
        json entry{{"container", pool.name}, {"parent", nullptr}, {"owner", nullptr}};
        add_pool_fields(entry, pool);
        entry["threadCount"] = std::to_string(pool.workers.size());
        containers.push_back(std::move(entry));
    }
    json dump;
    dump["threadDump"] = {{"processId", std::to_string(getpid())},
                          {"time", utc_now()},
                          {"runtimeVersion", "weir " WEIR_OPS_VERSION},
                          {"threadContainers", std::move(containers)}};
    return text_of(dump, 2) + "\n";
}

std::string status_json(const std::vector<pool_snapshot>& pools) {
    json entries = json::array();
    for (const pool_snapshot& pool : pools) {
        json entry{{"id", pool.id}, {"name", pool.name}, {"measureTimings", pool.timings.has_value()}};
        add_pool_fields(entry, pool);
        entry["waits"] = pool.timings ? occupied_buckets(pool.timings->queue_wait) : json::array();
        entries.push_back(std::move(entry));
    }
    return text_of({{"processId", std::to_string(getpid())},
                    {"time", in_seconds(std::chrono::steady_clock::now().time_since_epoch())},
                    {"pools", std::move(entries)}});
}

// One event at a time, because a tree of them all would take ten times the memory of the text.
std::string trace_json(const timeline& recorded) {
    std::string text = R"({"displayTimeUnit":"ns","otherData":)" + text_of({{"truncated", recorded.full}});
    text += R"(,"traceEvents":[)";
    const auto append = [&text](const json& event) { (text += text.back() == '[' ? "\n" : ",\n") += text_of(event); };
    for (const timeline::row& row : recorded.rows) {
        append(naming_event("process_name", row, row.pool_name));
        append(naming_event("thread_name", row, row.thread_name));
    }
    for (const timeline::slice& slice : recorded.slices) append(slice_event(slice, recorded.rows[slice.row]));
    text += "\n]}\n";
    return text;
}

std::string in_quotes(std::string_view text) {
    return text_of(text);
}

std::string valid_utf8(std::string_view text) {
    return json::parse(in_quotes(text)).get<std::string>();
}

}  // namespace weir::ops
