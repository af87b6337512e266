#pragma once

namespace weir::detail {

/// Marks the calling thread, for a scope, as doing something that a wait for `object` waits for. Such a wait, on the
/// same thread, would never end.
class [[nodiscard]] occupation {
public:
    explicit occupation(const void* object) noexcept;
    occupation(const occupation&) = delete;
    occupation& operator=(const occupation&) = delete;
    ~occupation();

    [[nodiscard]] static bool with(const void* object) noexcept;

private:
    const void* object_;
    const occupation* outer_;
};

}  // namespace weir::detail
