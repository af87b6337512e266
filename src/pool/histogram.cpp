#include <weir/histogram.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string>

#include "pool/timing_recorder.hpp"

namespace weir {
namespace {

constexpr std::size_t buckets_per_octave = 8;

/// A bucket includes its upper edge.
std::size_t bucket_of(duration measured) noexcept {
    const auto below = static_cast<std::uint64_t>(std::max<std::int64_t>(measured.count(), 1) - 1);
    const auto shift = static_cast<std::size_t>(std::max(static_cast<int>(std::bit_width(below)) - 4, 0));
    return shift * buckets_per_octave + static_cast<std::size_t>(below >> shift);
}

duration upper_edge(std::size_t bucket) noexcept {
    if (bucket == detail::timing_recorder::buckets - 1) return duration::max();
    const std::size_t shift = std::max<std::size_t>(bucket / buckets_per_octave, 1) - 1;
    return std::chrono::nanoseconds(static_cast<std::int64_t>(bucket - shift * buckets_per_octave + 1) << shift);
}

}  // namespace

void detail::timing_recorder::record(duration measured) noexcept {
    add_own(counts_[bucket_of(measured)]);
    add_own(nanoseconds_, static_cast<double>(measured.count()));
}

void detail::timing_recorder::add_to(histogram& total) const {
    total.counts_.resize(buckets);
    for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
        total.counts_[bucket] += counts_[bucket].load(std::memory_order_relaxed);
    }
    total.sum_ += std::chrono::duration<double, std::nano>(nanoseconds_.load(std::memory_order_relaxed));
}

std::uint64_t histogram::count() const noexcept {
    return std::accumulate(counts_.begin(), counts_.end(), std::uint64_t{0});
}

duration histogram::percentile(double percent) const {
    if (std::isnan(percent) || percent < 0 || percent > 100) {
        throw std::invalid_argument("weir: percent is " + std::to_string(percent) + ", but must be from 0 to 100");
    }
    const double wanted = std::max(1.0, std::ceil(static_cast<double>(count()) * percent / 100));
    std::uint64_t seen = 0;
    for (std::size_t bucket = 0; bucket < counts_.size(); ++bucket) {
        seen += counts_[bucket];
        if (static_cast<double>(seen) >= wanted) return upper_edge(bucket);
    }
    return {};
}

std::uint64_t histogram::count_up_to(duration bound) const noexcept {
    std::uint64_t seen = 0;
    for (std::size_t bucket = 0; bucket < counts_.size() && upper_edge(bucket) <= bound; ++bucket)
        seen += counts_[bucket];
    return seen;
}

histogram histogram::since(const histogram& earlier) const {
    histogram recent = *this;
    for (std::size_t bucket = 0; bucket < std::min(counts_.size(), earlier.counts_.size()); ++bucket) {
        recent.counts_[bucket] -= std::min(counts_[bucket], earlier.counts_[bucket]);
    }
    recent.sum_ -= std::min(sum_, earlier.sum_);
    return recent;
}

}  // namespace weir
