#include <weir/ops/metrics.hpp>

#include "ops/json.hpp"
#include "ops/snapshot.hpp"

#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <mutex>
#include <set>
#include <sstream>
#include <utility>

namespace weir::ops {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricFamily;
using prometheus::MetricType;
using label_set = std::vector<ClientMetric::Label>;
using reading = std::optional<double>;  // unset: the pool has no such series

reading reading_of(std::optional<std::uint64_t> count) {
    return count ? reading(static_cast<double>(*count)) : std::nullopt;
}

template <auto Field>
reading statistic(const pool_snapshot& pool) {
    return reading_of(pool.stats.*Field);
}

template <auto Field>
reading setting(const pool_snapshot& pool) {
    return reading_of(pool.*Field);
}

reading room_in_queue(const pool_snapshot& pool) {
    if (!pool.queue_capacity) return {};
    return reading_of(*pool.queue_capacity - std::min(*pool.queue_capacity, pool.stats.queued));
}

reading oldest_task_seconds(const pool_snapshot& pool) {
    duration oldest;
    for (const worker_info& worker : pool.workers) oldest = std::max(oldest, worker.busy_for);
    return std::chrono::duration<double>(oldest).count();
}

struct scalar_metric {
    std::string_view name;
    std::string_view help;
    reading (*read)(const pool_snapshot&);
};

constexpr auto scalar_metrics = std::to_array<scalar_metric>({
    {"executor_completed_tasks_total", "Tasks that a worker is done with.", statistic<&pool_stats::completed>},
    {"executor_failed_tasks_total", "Completed tasks that threw.", statistic<&pool_stats::failed>},
    {"executor_rejected_tasks_total", "Tasks that were refused.", statistic<&pool_stats::rejected>},
    {"executor_dropped_tasks_total", "Tasks that were discarded or expired.", statistic<&pool_stats::dropped>},
    {"executor_caller_ran_tasks_total", "Tasks that their submitter ran.", statistic<&pool_stats::ran_on_caller>},
    {"executor_active_threads", "Workers in a task.", statistic<&pool_stats::active_threads>},
    {"executor_queued_tasks", "Tasks in the queue.", statistic<&pool_stats::queued>},
    {"executor_queue_remaining_tasks", "Free places in a queue that has a bound.", room_in_queue},
    {"executor_pool_size_threads", "Workers alive.", statistic<&pool_stats::threads>},
    {"executor_pool_core_threads", "The core_threads setting.", setting<&pool_snapshot::core_threads>},
    {"executor_pool_max_threads", "The max_threads setting.", setting<&pool_snapshot::max_threads>},
    {"executor_oldest_running_task_seconds", "The age of the oldest running task.", oldest_task_seconds},
});

struct labelled_pool {
    pool_snapshot pool;
    label_set labels;
};

MetricFamily scalar_family(const scalar_metric& metric, const std::vector<labelled_pool>& pools) {
    MetricFamily family{.name = std::string(metric.name),
                        .help = std::string(metric.help),
                        .type = metric.name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge,
                        .metric = {}};
    for (const auto& [pool, labels] : pools) {
        const reading value = metric.read(pool);
        if (!value) continue;
        ClientMetric& series = family.metric.emplace_back();
        series.label = labels;
        series.counter.value = series.gauge.value = *value;
    }
    return family;
}

/// The bounds are powers of two of nanoseconds, from 1 µs to 69 s, because those are exact in a weir::histogram.
ClientMetric::Histogram exported(const histogram& times) {
    ClientMetric::Histogram result{.sample_count = times.count(), .sample_sum = times.sum().count(), .bucket = {}};
    for (unsigned power = 10; power <= 36; ++power) {
        const std::chrono::nanoseconds bound(std::int64_t{1} << power);
        result.bucket.push_back({times.count_up_to(bound), std::chrono::duration<double>(bound).count()});
    }
    result.bucket.push_back({result.sample_count, std::numeric_limits<double>::infinity()});
    return result;
}

MetricFamily histogram_family(const char* name, const char* help, histogram pool_timings::* which,
                              const std::vector<labelled_pool>& pools) {
    MetricFamily family{.name = name, .help = help, .type = MetricType::Histogram, .metric = {}};
    for (const auto& [pool, labels] : pools) {
        if (!pool.timings) continue;
        ClientMetric& series = family.metric.emplace_back();
        series.label = labels;
        series.histogram = exported(*pool.timings.*which);
    }
    return family;
}

class pool_collector : public prometheus::Collectable {
public:
    std::vector<MetricFamily> Collect() const override {
        const std::vector<labelled_pool> pools = look();
        std::vector<MetricFamily> families;
        families.reserve(scalar_metrics.size() + 2);
        for (const scalar_metric& metric : scalar_metrics) families.push_back(scalar_family(metric, pools));
        families.push_back(histogram_family("executor_seconds", "How long tasks ran.", &pool_timings::run_time, pools));
        families.push_back(histogram_family("executor_idle_seconds", "How long tasks waited to start.",
                                            &pool_timings::queue_wait, pools));
        std::erase_if(families, [](const MetricFamily& family) { return family.metric.empty(); });
        return families;
    }

private:
    /// A name, and the number that tells the pools with that name apart.
    using identity = std::pair<std::string, unsigned>;

    /// A pool keeps its identity for life. Otherwise its counters would jump to another series when a namesake ended.
    std::vector<labelled_pool> look() const {
        const std::scoped_lock lock(mutex_);
        std::vector<pool_snapshot> pools = snapshot_pools();
        auto earlier = std::exchange(identities_, {});
        for (const pool_snapshot& pool : pools) identities_.insert(earlier.extract(pool.id));
        std::set<identity> taken;
        for (const auto& [id, known] : identities_) taken.insert(known);

        std::vector<labelled_pool> labelled;
        for (pool_snapshot& pool : pools) {
            auto& [name, copy] = identities_[pool.id];
            if (copy == 0) {
                name = valid_utf8(pool.name);
                for (copy = 1; !taken.emplace(name, copy).second;) ++copy;
            }
            label_set labels{{"name", name}};
            if (copy > 1) labels.push_back({"copy", std::to_string(copy)});
            labelled.push_back({std::move(pool), std::move(labels)});
        }
        return labelled;
    }

    mutable std::mutex mutex_;
    mutable std::map<std::uint64_t, identity> identities_;
};

}  // namespace

std::shared_ptr<prometheus::Collectable> collectable() {
    // Never destroyed: a server with static storage may be scraped while the process exits.
    static const auto* const collector = new std::shared_ptr(std::make_shared<pool_collector>());
    return *collector;
}

std::string prometheus_text() {
    std::ostringstream page;
    page.exceptions(std::ios::badbit);  // or a lack of memory would cut the page short without a word
    prometheus::TextSerializer().Serialize(page, collectable()->Collect());
    return std::move(page).str();
}

}  // namespace weir::ops
