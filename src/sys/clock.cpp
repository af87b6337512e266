#include <weir/detail/sys.hpp>

#include <chrono>

namespace weir::detail::sys {

time_point now() noexcept {
    return std::chrono::steady_clock::now();
}

}  // namespace weir::detail::sys
