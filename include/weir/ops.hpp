/// \file
/// Watching and retuning the pools of a running process. Link weir::ops.
#pragma once

#include <weir/ops/admin_server.hpp>
#include <weir/ops/configured_pools.hpp>
#include <weir/ops/dump.hpp>
#include <weir/ops/metrics.hpp>
#include <weir/ops/trace.hpp>
#include <weir/ops/watchdog.hpp>

/// Metrics, dumps, traces, configuration files, a watchdog and an admin server.
namespace weir::ops {}
