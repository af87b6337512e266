#include "http/assets.hpp"

#include <algorithm>
#include <string>

namespace weir::http {
namespace {

std::string content_type_of(std::string_view name) {
    if (name.ends_with(".html")) return "text/html; charset=utf-8";
    if (name.ends_with(".css")) return "text/css; charset=utf-8";
    if (name.ends_with(".js") || name.ends_with(".mjs")) return "text/javascript; charset=utf-8";
    if (name.ends_with(".json")) return "application/json";
    if (name.ends_with(".svg")) return "image/svg+xml";
    return "text/plain; charset=utf-8";
}

}  // namespace

response serve_asset(std::span<const asset> assets, std::string_view path) {
    if (path.starts_with('/')) path.remove_prefix(1);
    const auto found = std::ranges::find(assets, path.empty() ? "index.html" : path, &asset::name);
    if (found == assets.end()) return {.status = 404, .body = "There is no such page.\n"};
    return {.content_type = content_type_of(found->name),
            .body = std::string(found->content),
            .headers = {{"Content-Security-Policy", "default-src 'self'; img-src 'self' data:"}}};
}

}  // namespace weir::http
