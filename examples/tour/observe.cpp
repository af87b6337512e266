#include "observe.hpp"

#include <bitset>
#include <chrono>
#include <cstdio>
#include <string>
#include <thread>

namespace tour {
namespace {

// The three bits of state, then the count with most of its leading zeros left out.
std::string control_bits(const weir::thread_pool& pool) {
    const auto word = weir::detail::control_word(pool);
    const std::string bits = std::bitset<8 * sizeof word>(word).to_string();
    return bits.substr(0, 3) + " 0.." + bits.substr(bits.size() - 6);
}

}  // namespace

void show(std::string_view event, const weir::thread_pool& pool) {
    const weir::pool_stats stats = pool.stats();
    std::printf("  %-28s threads %-2zu  queued %-2zu  %-10s  %s\n", std::string(event).c_str(), stats.threads,
                stats.queued, std::string(to_string(pool.state())).c_str(), control_bits(pool).c_str());
}

void wait_until(const std::function<bool()>& condition) {
    while (!condition()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace tour
