// Looking at a live pool.
#pragma once

#include <weir/thread_pool.hpp>

#include <functional>
#include <string_view>

namespace tour {

/// Prints a row: the event, then the pool's threads, queue length, state and control word.
void show(std::string_view event, const weir::thread_pool& pool);

/// Polls, for the changes that nothing announces.
void wait_until(const std::function<bool()>& condition);

}  // namespace tour
