/// \file
/// What every worker is doing.
#pragma once

#include <string>

namespace weir::ops {

/// Every live pool's threads as JSON, in the shape of `jcmd Thread.dump_to_file -format=json`, with the label and age
/// of the task that each is running. It stops no thread, so the entries are from slightly different moments.
[[nodiscard]] std::string dump_json();

}  // namespace weir::ops
