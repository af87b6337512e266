#pragma once

#include <memory>

namespace weir::ops {

/// The child of a fork() has none of an object's threads, and may find its locks held, so there it is never destroyed.
template <class Threaded>
void leak_if_inherited(std::unique_ptr<Threaded>& owned) noexcept {
    // NOLINTNEXTLINE(bugprone-unused-return-value): the leak is the point
    if (owned && owned->inherited()) static_cast<void>(owned.release());
}

}  // namespace weir::ops
