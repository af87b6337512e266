// The JSON that the page gets; web/api.js gives its types. Each throws std::invalid_argument for a bad request.
#pragma once

#include <string>

#include "lab_request.hpp"

namespace weir::lab {

/// The lessons and the limits.
[[nodiscard]] std::string answer_catalogue();

/// The run, after the request's action.
[[nodiscard]] std::string answer_run(const request& asked);

/// These two take seconds.
[[nodiscard]] std::string answer_find(const request& asked);
[[nodiscard]] std::string answer_random(const request& asked);

}  // namespace weir::lab
