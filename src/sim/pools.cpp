#include "sim/pools.hpp"
namespace weir::detail::engine {
std::vector<sim::pool_view> view_pools(run&, pool_filter) {
    return {};
}
}  // namespace weir::detail::engine
