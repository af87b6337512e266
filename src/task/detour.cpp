#include "task/detour.hpp"

#include <weir/detail/sys.hpp>

#include <utility>

namespace weir::detail {
namespace {

detour*& detour_in_force() noexcept {
    return sys::per_thread<detour*>();
}

}  // namespace

detour::scope::scope(detour& to) noexcept : outer_(std::exchange(detour_in_force(), &to)) {}

detour::scope::~scope() {
    detour_in_force() = outer_;
}

void detour::run_or_divert(task work) noexcept {
    detour* const elsewhere = std::exchange(detour_in_force(), nullptr);  // take() may run the work after all
    if (elsewhere == nullptr) return work();
    elsewhere->take(std::move(work));
    detour_in_force() = elsewhere;
}

}  // namespace weir::detail
