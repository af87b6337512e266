// For libFuzzer: any text is refused, or read as a time that survives being written and read again.
#include "ops/duration_text.hpp"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    using namespace weir::ops;
    const auto time = parse_duration({reinterpret_cast<const char*>(bytes), size});
    if (!time) return 0;
    const auto again = parse_duration(format_duration(*time));
    if (time->count() < 0 || !again || std::abs(again->count() - time->count()) > time->count() / 199) std::abort();
    return 0;
}
