// Files compiled into a program by weir_embed(), in cmake/embed.cmake.
#pragma once

#include "http/message.hpp"

#include <span>
#include <string_view>

namespace weir::http {

struct asset {
    std::string_view name;  ///< As given to weir_embed(), such as "index.html" or "vendor/chart.js".
    std::string_view content;
};

/// The asset that a request's path names ("/" is "index.html"), or a 404. It never touches the file system.
/// Its content security policy lets a page load from this server alone, and forbids inline scripts and styles.
[[nodiscard]] response serve_asset(std::span<const asset> assets, std::string_view path);

}  // namespace weir::http
