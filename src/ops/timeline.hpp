// What a trace has recorded, as plain data.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace weir::ops {

struct timeline {
    struct row {
        std::uint64_t pool_id = 0;
        std::string pool_name = {};
        std::string thread_name = {};
        std::int64_t os_id = 0;
    };

    struct slice {
        std::chrono::nanoseconds start = {};  ///< from the start of the recording
        std::chrono::nanoseconds length = {};
        const char* label = "";
        std::uint32_t row = 0;
        bool unfinished = false;
    };

    std::vector<row> rows = {};
    std::vector<slice> slices = {};
    bool full = false;  ///< whether the limit on slices ended it
};

}  // namespace weir::ops
