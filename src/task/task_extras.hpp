#pragma once

#include <weir/detail/block.hpp>
#include <weir/detail/context.hpp>

#include <cstdint>

namespace weir::detail {

struct task_extras : block_allocated {
    context locals;
    std::int64_t priority = 0;
    sys::time_point expiry = sys::never;
};

}  // namespace weir::detail
