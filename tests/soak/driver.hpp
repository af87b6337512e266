// One thread's random operations.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>

#include "soak/site.hpp"

namespace weir::soak {

/// The sites in use. One that is replaced is destroyed by whichever driver lets go of it last.
struct open_sites {
    std::mutex mutex;
    std::array<std::shared_ptr<site>, 2> slots;
};

/// Returns how many operations it made.
std::uint64_t drive(open_sites& sites, std::uint64_t seed, std::chrono::steady_clock::time_point until);

}  // namespace weir::soak
