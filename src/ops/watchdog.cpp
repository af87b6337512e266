#include <weir/ops/watchdog.hpp>

#include "ops/episodes.hpp"
#include "ops/json.hpp"
#include "ops/pause.hpp"
#include "sys/platform.hpp"

#include <algorithm>
#include <stdexcept>
#include <thread>
#include <utility>

namespace weir::ops {
namespace {

std::chrono::nanoseconds time_between_looks(const watchdog_options& options) {
    using std::chrono::nanoseconds;
    const auto positive = [](const std::string& name, nanoseconds value) {
        if (value > nanoseconds::zero()) return value;
        throw std::invalid_argument("weir: the watchdog's " + name + " must be above zero, not " +
                                    std::to_string(value.count()) + "ns");
    };
    positive("calm_after", options.calm_after);
    const nanoseconds wanted =
        std::min({positive("check_every", options.check_every), positive("stuck_after", options.stuck_after) / 4,
                  positive("starved_after", options.starved_after) / 4});
    // Neither a busy loop, nor a deadline that overflows.
    return std::clamp<nanoseconds>(wanted, std::chrono::milliseconds(1), std::chrono::hours(24));
}

void log_alert(const alert& raised) {
    detail::sys::log_line("weir: " + raised.message);
}

}  // namespace

class watchdog::patrol {
public:
    explicit patrol(watchdog_options options)
        : interval_(time_between_looks(options)),
          episodes_(options, snapshot_pools()),
          on_alert_(options.on_alert ? std::move(options.on_alert) : log_alert),
          thread_([this](const std::stop_token& stop) { run(stop); }) {}

private:
    void run(const std::stop_token& stop) {
        detail::sys::set_thread_name("weir-watchdog");
        while (pause_until(std::chrono::steady_clock::now() + interval_, stop)) {
            const auto pools = snapshot_pools();
            for (const alert& raised : episodes_.observe(pools, std::chrono::steady_clock::now())) deliver(raised);
        }
    }

    void deliver(const alert& raised) const {
        try {
            on_alert_(raised);
        } catch (const std::exception& error) {
            detail::sys::log_line("weir: " + raised.message + "; on_alert threw " + in_quotes(error.what()));
        } catch (...) {
            detail::sys::log_line("weir: " + raised.message + "; on_alert threw");
        }
    }

    std::chrono::nanoseconds interval_;
    episode_tracker episodes_;
    std::function<void(const alert&)> on_alert_;
    std::jthread thread_;
};

watchdog::watchdog(watchdog_options options) : patrol_(std::make_unique<patrol>(std::move(options))) {}
watchdog::watchdog(watchdog&&) noexcept = default;
watchdog& watchdog::operator=(watchdog&&) noexcept = default;
watchdog::~watchdog() = default;

}  // namespace weir::ops
