/// \file
/// The simulator: runs weir, and your own concurrent code, under schedules that it chooses. Link weir::sim in place of
/// weir::weir. See docs/simulator.md.
#pragma once

#include <weir/sim/atomic.hpp>
#include <weir/sim/explore.hpp>
#include <weir/sim/mutex.hpp>
#include <weir/sim/stepper.hpp>
#include <weir/sim/thread.hpp>
