#pragma once

#include <chrono>
#include <cstdint>

namespace gzip {

/// A line on the standard error stream that is redrawn in place and wiped at the end. Silent unless on a terminal.
class progress {
public:
    /// A total of 0 means unknown.
    explicit progress(std::uint64_t total_bytes);
    progress(const progress&) = delete;
    progress& operator=(const progress&) = delete;
    ~progress();

    void show(std::uint64_t done_bytes);

private:
    std::uint64_t total_bytes_;
    bool on_terminal_;
    std::chrono::steady_clock::time_point next_redraw_;
};

}  // namespace gzip
