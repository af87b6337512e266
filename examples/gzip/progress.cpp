#include "progress.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace gzip {
namespace {

constexpr std::chrono::milliseconds redraw_interval{100};
constexpr const char* wipe_line = "\r\033[K";

}  // namespace

progress::progress(std::uint64_t total_bytes) : total_bytes_(total_bytes), on_terminal_(::isatty(STDERR_FILENO) != 0) {}

progress::~progress() {
    if (on_terminal_) std::fputs(wipe_line, stderr);
}

void progress::show(std::uint64_t done_bytes) {
    const auto now = std::chrono::steady_clock::now();
    if (!on_terminal_ || now < next_redraw_) return;
    next_redraw_ = now + redraw_interval;

    const auto done = static_cast<double>(done_bytes);
    std::fprintf(stderr, "%s%.1f MB", wipe_line, done / 1e6);
    if (total_bytes_ > 0) {
        std::fprintf(stderr, " (%.0f%%)", std::min(100.0, 100 * done / static_cast<double>(total_bytes_)));
    }
}

}  // namespace gzip
