// libFuzzer target for the text of a schedule. See `make fuzz`.
#include "sim/schedule.hpp"

#include <fuzzer/FuzzedDataProvider.h>

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>

namespace {

namespace engine = weir::detail::engine;

// Whatever is accepted is within the limits, and survives being written and read again.
std::optional<engine::schedule> parse_checked(const std::string& text) {
    engine::schedule plan;
    try {
        plan = engine::parse_schedule(text);
    } catch (const std::invalid_argument&) {
        return std::nullopt;
    }
    std::uint64_t steps = 0;
    for (const engine::stretch& part : plan.stretches) {
        steps += part.count;
        if (part.taken.thread >= engine::most_threads || part.taken.variant >= engine::most_variants) std::abort();
    }
    if (steps > plan.how.max_steps || plan.how.max_steps > engine::most_steps) std::abort();
    if (engine::to_text(engine::parse_schedule(engine::to_text(plan))) != engine::to_text(plan)) std::abort();
    return plan;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    parse_checked(std::string(data, data + size));

    // Raw bytes seldom pass the checksum, so they also fill in a schedule, in range or not.
    FuzzedDataProvider bytes(data, size);
    engine::schedule plan;
    plan.build = bytes.ConsumeIntegral<std::uint32_t>();
    plan.how.max_steps = bytes.ConsumeIntegral<std::uint32_t>();
    plan.how.spurious_wakeups = bytes.ConsumeBool();
    while (bytes.remaining_bytes() != 0) {
        plan.stretches.push_back({{bytes.ConsumeIntegral<std::uint16_t>(), bytes.ConsumeIntegral<std::uint16_t>()},
                                  bytes.ConsumeIntegral<std::uint32_t>()});
    }
    const std::optional<engine::schedule> read = parse_checked(engine::to_text(plan));
    if (read && (read->stretches != plan.stretches || read->build != plan.build)) std::abort();
    return 0;
}
