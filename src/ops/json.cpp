// The only source that includes nlohmann/json, which is slow to compile.
#include "ops/json.hpp"

#include <weir/ops/dump.hpp>

#include "ops/json_writer.hpp"
#include "ops/setting_names.hpp"

#include <array>
#include <chrono>
#include <ctime>

#include <unistd.h>

namespace weir::ops {
namespace {

using nlohmann::json;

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

void write_thread(json_writer& out, const worker_info& worker) {
    out.begin_object().field("tid", std::to_string(worker.os_id)).field("name", worker.name);
    out.field("state", worker.busy ? "RUNNABLE" : "WAITING").key("stack").begin_array().end();
    if (worker.busy) {
        out.key("task").begin_object().field("label", *worker.label != '\0' ? json(worker.label) : json());
        out.field("ageSeconds", in_seconds(worker.busy_for)).end();
    }
    out.end();
}

void write_stats(json_writer& out, const pool_stats& stats) {
    out.begin_object()
        .field("threads", stats.threads)
        .field("activeThreads", stats.active_threads)
        .field("largestThreads", stats.largest_threads)
        .field("queued", stats.queued)
        .field("submitted", stats.submitted)
        .field("completed", stats.completed)
        .field("failed", stats.failed)
        .field("rejected", stats.rejected)
        .field("ranOnCaller", stats.ran_on_caller)
        .field("dropped", stats.dropped)
        .end();
}

void write_pool_fields(json_writer& out, const pool_snapshot& pool) {
    out.field("state", to_string(pool.state))
        .field("coreThreads", pool.core_threads)
        .field("maxThreads", limit_or_null(pool.max_threads))
        .field("queue", name_of(pool.queue))
        .field("queueCapacity", limit_or_null(pool.queue_capacity))
        .field("onOverload", name_of(pool.on_overload));
    write_stats(out.key("stats"), pool.stats);
    out.key("threads").begin_array();
    for (const worker_info& worker : pool.workers) write_thread(out, worker);
    out.end();
}

/// Pairs of an upper bound in seconds and a count, with eight bounds to each doubling, leaving out the empty ones.
void write_occupied_buckets(json_writer& out, const histogram& times) {
    std::uint64_t counted = 0;
    const std::uint64_t all = times.count();
    for (std::int64_t eighth = 8; counted < all && eighth < (std::int64_t{1} << 58U); eighth *= 2) {
        for (std::int64_t step = 9; step <= 16; ++step) {
            const std::chrono::nanoseconds bound(eighth * step);
            const std::uint64_t total = times.count_up_to(bound);
            if (total > counted) out.begin_array().value(in_seconds(bound)).value(total - counted).end();
            counted = total;
        }
    }
}

void begin_event(json_writer& out, const char* phase, const char* name, const timeline::row& row) {
    out.begin_object().field("ph", phase).field("name", name).field("pid", row.pool_id).field("tid", row.os_id);
}

void write_naming_event(json_writer& out, const char* kind, const timeline::row& row, const std::string& name) {
    begin_event(out, "M", kind, row);
    out.key("args").begin_object().field("name", name).end().end();
}

void write_slice_event(json_writer& out, const timeline::slice& slice, const timeline::row& row) {
    begin_event(out, "X", *slice.label != '\0' ? slice.label : "task", row);
    out.field("ts", in_microseconds(slice.start)).field("dur", in_microseconds(slice.length));
    if (slice.unfinished) out.key("args").begin_object().field("unfinished", true).end();
    out.end();
}

}  // namespace

std::string dump_json() {
    json_writer out(json_writer::layout::indented);
    out.begin_object().key("threadDump").begin_object();
    out.field("processId", std::to_string(getpid())).field("time", utc_now());
    out.field("runtimeVersion", "weir " WEIR_OPS_VERSION).key("threadContainers").begin_array();
    for (const pool_snapshot& pool : snapshot_pools()) {
        out.begin_object().field("container", pool.name).field("parent", nullptr).field("owner", nullptr);
        write_pool_fields(out, pool);
        out.field("threadCount", std::to_string(pool.workers.size())).end();
    }
    return out.end().end().end().finish();
}

std::string status_json(const std::vector<pool_snapshot>& pools) {
    json_writer out;
    out.begin_object().field("processId", std::to_string(getpid()));
    out.field("time", in_seconds(std::chrono::steady_clock::now().time_since_epoch())).key("pools").begin_array();
    for (const pool_snapshot& pool : pools) {
        out.begin_object().field("id", pool.id).field("name", pool.name);
        write_pool_fields(out.field("measureTimings", pool.timings.has_value()), pool);
        out.key("waits").begin_array();
        if (pool.timings) write_occupied_buckets(out, pool.timings->queue_wait);
        out.end().end();
    }
    return out.end().end().finish();
}

std::string trace_json(const timeline& recorded) {
    json_writer out;
    out.begin_object().field("displayTimeUnit", "ns");
    out.key("otherData").begin_object().field("truncated", recorded.full).end();
    out.key("traceEvents").begin_array();
    for (const timeline::row& row : recorded.rows) {
        write_naming_event(out, "process_name", row, row.pool_name);
        write_naming_event(out, "thread_name", row, row.thread_name);
    }
    for (const timeline::slice& slice : recorded.slices) write_slice_event(out, slice, recorded.rows[slice.row]);
    return out.end().end().finish();
}

std::string in_quotes(std::string_view text) {
    return scalar_text(text);
}

std::string valid_utf8(std::string_view text) {
    return json::parse(in_quotes(text)).get<std::string>();
}

}  // namespace weir::ops
