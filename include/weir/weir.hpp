/// \file
/// All of weir's core.
#pragma once

#include <weir/blocking_queue.hpp>
#include <weir/continuation.hpp>
#include <weir/coroutine.hpp>
#include <weir/executor.hpp>
#include <weir/fork_join_pool.hpp>
#include <weir/future.hpp>
#include <weir/inline_executor.hpp>
#include <weir/keyed_executor.hpp>
#include <weir/limited.hpp>
#include <weir/make_task.hpp>
#include <weir/manual_executor.hpp>
#include <weir/parallel_invoke.hpp>
#include <weir/pool_handle.hpp>
#include <weir/promise.hpp>
#include <weir/scheduler.hpp>
#include <weir/strand.hpp>
#include <weir/task_local.hpp>
#include <weir/this_task.hpp>
#include <weir/thread_pool.hpp>
#include <weir/when.hpp>
