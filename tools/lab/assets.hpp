// The only files that the lab serves. CMakeLists.txt compiles them in, so the sources shown are the ones that run.
#pragma once

#include <span>

#include "http/assets.hpp"

namespace weir::lab {

std::span<const http::asset> page_assets();

/// Named by their paths in the repository.
std::span<const http::asset> source_assets();

}  // namespace weir::lab
