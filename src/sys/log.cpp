#include <cstdio>
#include <string_view>

#include "sys/platform.hpp"

namespace weir::detail::sys {

void log_line(std::string_view line) noexcept {
    // One call, so that lines from several threads do not mix.
    static_cast<void>(std::fprintf(stderr, "%.*s\n", static_cast<int>(line.size()), line.data()));
}

}  // namespace weir::detail::sys
