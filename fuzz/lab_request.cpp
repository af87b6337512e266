// libFuzzer target for what the lab's page sends. See `make fuzz`.
#include "../tools/lab/lab_request.hpp"

#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>

namespace {

namespace lab = weir::lab;

bool is_within_limits(const lab::setup& pool) {
    return pool.core <= pool.max && pool.max >= 1 && pool.max <= lab::most_workers && pool.queue <= lab::most_queued &&
           pool.submitters >= 1 && pool.submitters <= std::min(pool.tasks, lab::most_submitters) &&
           pool.tasks <= lab::most_tasks;
}

// A refusal is one printable line. What is accepted is within the limits, and survives being written and read again.
void parse_checked(const std::string& text) {
    lab::link place;
    try {
        place = lab::parse_request(text).link;
    } catch (const std::invalid_argument& refusal) {
        const std::string_view message = refusal.what();
        if (!std::ranges::all_of(message, [](char letter) { return letter >= ' ' && letter <= '~'; })) std::abort();
        return;
    }
    if (!is_within_limits(place.own) || place.at > lab::most_operations) std::abort();
    const std::string written = lab::to_text(place);
    if (written.size() <= lab::longest_request && lab::to_text(lab::parse_request(written).link) != written)
        std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    parse_checked(std::string(data, data + size));

    // Raw bytes seldom spell several keys, so they also fill in the values of real ones.
    FuzzedDataProvider bytes(data, size);
    std::string text = "lesson=free";
    while (bytes.remaining_bytes() != 0) {
        const char* const key =
            bytes.PickValueInArray({"core", "max", "queue", "tasks", "submitters", "policy", "closer", "last_look",
                                    "atomic", "at", "run", "do", "actor", "seed"});
        text.append("&").append(key).append("=").append(bytes.ConsumeRandomLengthString());
    }
    parse_checked(text);
    return 0;
}
