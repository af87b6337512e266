// Running a body again under choices that were made before.
#pragma once

#include "sim/run.hpp"

#include <functional>
#include <memory>
#include <span>
#include <string_view>

namespace weir::detail::engine {

/// Returns false, and stops, at a step that is not possible.
bool follow(run& subject, std::span<const stretch> stretches);

void finish_plainly(run& subject);

/// Throws std::invalid_argument if the text is no schedule of this build.
schedule load_schedule(std::string_view text);

/// A run that has taken all of the steps in `plan`. Throws std::invalid_argument if they do not fit the body.
std::unique_ptr<run> restore(const std::function<void()>& body, const schedule& plan);

/// A run that fails as `failed` did, with as few switches and steps as a bounded search finds.
std::unique_ptr<run> simplify(const std::function<void()>& body, std::unique_ptr<run> failed);

}  // namespace weir::detail::engine
