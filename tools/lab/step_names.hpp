// The names of the steps that the lab has something to say about. Any other is shown by its name alone.
#pragma once

#include <string_view>

namespace weir::lab::steps {

// Given by sys::step() in src/pool.
inline constexpr std::string_view read = "read the control word";
inline constexpr std::string_view reserve = "reserve a worker";
inline constexpr std::string_view start_thread = "start the thread";
inline constexpr std::string_view offer = "offer to the queue";
inline constexpr std::string_view look_again = "look again";
inline constexpr std::string_view take_back = "take the task back";
inline constexpr std::string_view take = "take a task";
inline constexpr std::string_view run = "run the task";
inline constexpr std::string_view park = "park";
inline constexpr std::string_view wake_worker = "wake a worker";
inline constexpr std::string_view lower = "lower the count";
inline constexpr std::string_view last_look = "last look";
inline constexpr std::string_view change_state = "change the run state";
inline constexpr std::string_view terminate = "try to terminate";

// Given by the scene's tasks.
inline constexpr std::string_view finish = "finish the task";

// Given by grain::name_of().
inline constexpr std::string_view raise = "raise the count";
inline constexpr std::string_view wake_up = "wake up";
inline constexpr std::string_view time_out = "let keep-alive run out";

}  // namespace weir::lab::steps
