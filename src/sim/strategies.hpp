// The ways of choosing each step.
#pragma once

#include "sim/run.hpp"

#include <memory>

namespace weir::detail::engine {

/// The step of a run with no surprises: the last thread goes on while it makes progress, and then the next one does.
const choice& plain_choice(const run& subject);

class search {
public:
    search() = default;
    search(const search&) = delete;
    search& operator=(const search&) = delete;
    virtual ~search() = default;

    /// Takes `subject` to its end under the next schedule. Returns false, maybe sooner, if the body did not repeat what
    /// it had done under the same choices.
    [[nodiscard]] virtual bool drive(run& subject) = 0;

    /// Whether every schedule has been run.
    [[nodiscard]] virtual bool exhausted() const noexcept { return false; }
};

std::unique_ptr<search> make_search(const sim::options& how);

}  // namespace weir::detail::engine
