#include "compose/errors_of.hpp"

#include "task/thread_context.hpp"

namespace weir::detail {

const error_sink* errors_of(const executor& /*target*/) noexcept {
    return this_thread().errors;
}

}  // namespace weir::detail
