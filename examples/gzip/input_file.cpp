#include "input_file.hpp"

#include <fcntl.h>

#include <algorithm>

namespace gzip {

input_file::input_file(std::string path)
    : path_(std::move(path)), file_(checked(::open(path_.c_str(), O_RDONLY), "cannot read", path_)) {
    checked(::fstat(file_.get(), &status_), "cannot read", path_);
}

std::optional<plain_block> input_file::next_block(const stop_signals& signals) {
    bytes data(block_size);
    std::size_t filled = 0;
    while (filled < data.size() && !ended_) {
        signals.wait_readable(file_.get());
        const ssize_t got = checked(::read(file_.get(), &data[filled], data.size() - filled), "cannot read", path_);
        filled += static_cast<std::size_t>(got);
        ended_ = got == 0;
    }
    if (filled == 0) return std::nullopt;
    data.resize(filled);

    bytes tail(data.end() - static_cast<std::ptrdiff_t>(std::min(filled, history_size)), data.end());
    return plain_block{.history = std::exchange(history_, std::move(tail)), .data = std::move(data)};
}

}  // namespace gzip
