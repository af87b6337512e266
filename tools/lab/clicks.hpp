// Turning clicks into the simulator's operations, and operations back into clicks.
#pragma once

#include <weir/sim.hpp>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lab_request.hpp"
#include "setup.hpp"

namespace weir::lab {

/// How much one click does.
struct grain {
    bool atomic = false;
    bool splits_reservation = false;  ///< "reserve a worker" is two clicks: the check, and the compare-and-swap

    /// False for what the lab does unasked: setting the scene, and bringing a new thread to its first named step.
    [[nodiscard]] bool shows(const sim::step& step) const;

    /// The protocol step that `step` begins or continues.
    [[nodiscard]] std::string name_of(const sim::step& step) const;

    /// Whether `step` begins a click even if its thread took the one before.
    [[nodiscard]] bool begins_click(const sim::step& step) const;

    /// The index of each click's first operation.
    [[nodiscard]] std::vector<std::size_t> clicks_in(std::span<const sim::step> steps) const;
};

/// A run, and how far into it the user is.
struct position {
    std::vector<sim::step> steps;
    std::optional<std::size_t> at;  ///< set for a loaded run, whose later steps lie ahead
    std::string schedule;

    [[nodiscard]] std::size_t played() const { return at.value_or(steps.size()); }
};

[[nodiscard]] sim::options options_for(const sim::safeguards& safeguards);

/// Where `asked` leads. Throws std::invalid_argument, with a sentence for the user, for a bad link or step.
[[nodiscard]] position advance(const request& asked, const setup& cast, grain size);

}  // namespace weir::lab
