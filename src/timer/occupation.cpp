#include "timer/occupation.hpp"

#include <weir/detail/sys.hpp>

#include <utility>

namespace weir::detail {
namespace {

const occupation*& innermost_occupation() noexcept {
    return sys::per_thread<const occupation*>();
}

}  // namespace

occupation::occupation(const void* object) noexcept
    : object_(object), outer_(std::exchange(innermost_occupation(), this)) {}

occupation::~occupation() {
    innermost_occupation() = outer_;
}

bool occupation::with(const void* object) noexcept {
    const occupation* mark = innermost_occupation();
    while (mark != nullptr && mark->object_ != object) mark = mark->outer_;
    return mark != nullptr;
}

}  // namespace weir::detail
