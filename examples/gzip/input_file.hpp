#pragma once

#include "deflate_block.hpp"
#include "descriptor.hpp"
#include "stop_signals.hpp"

#include <sys/stat.h>

#include <optional>
#include <string>

namespace gzip {

/// Cuts a file or a pipe into blocks. Errors are thrown as std::system_error, with the file's name.
class input_file {
public:
    explicit input_file(std::string path);

    /// Nothing once the input has ended.
    std::optional<plain_block> next_block(const stop_signals& signals);

    [[nodiscard]] const struct stat& status() const { return status_; }

private:
    std::string path_;
    descriptor file_;
    struct stat status_{};
    bytes history_;
    bool ended_ = false;
};

}  // namespace gzip
