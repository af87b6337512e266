/// \file
/// The settings of the executors that run on another one. Use designated initializers: these structs may gain members.
#pragma once

#include <cstddef>
#include <optional>

namespace weir {

/// What a strand or a `limited` is made from.
struct adapter_options {
    std::optional<std::size_t> capacity = {};  ///< the most tasks that may be waiting to start; unset: no bound
};

/// What a keyed_executor is made from.
struct keyed_options {
    std::optional<std::size_t> capacity = {};          ///< the most tasks that may be waiting to start; unset: no bound
    std::optional<std::size_t> per_key_capacity = {};  ///< the same, for each key
};

}  // namespace weir
