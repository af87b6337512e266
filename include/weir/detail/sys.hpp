// The seam between weir and the platform. Nothing above it names an atomic, a mutex, a thread-local or a clock of the
// standard library, so the simulator can run the same sources by supplying the same names.
#pragma once

#include <weir/detail/sys/link_guard.hpp>

#ifdef WEIR_SIMULATED
#include <weir/detail/sys/simulated.hpp>
#else
#include <weir/detail/sys/native.hpp>
#endif
