#pragma once

#include "deflate_block.hpp"
#include "descriptor.hpp"

#include <sys/stat.h>

#include <string>

namespace gzip {

/// A file that appears whole or not at all: it is written under a temporary name, which commit() changes and the
/// destructor otherwise removes. Errors are thrown with the file's name.
class output_file {
public:
    /// Refuses a path that exists unless `replace`, and never replaces the input or anything but a regular file.
    output_file(std::string path, bool replace, const struct stat& input);
    ~output_file();

    void write(const bytes& data);
    void commit();

    [[nodiscard]] std::uint64_t size() const { return size_; }

private:
    [[nodiscard]] int create_temporary(const struct stat& input);

    std::string path_;
    std::string temporary_;
    bool replace_;
    mode_t permissions_;
    std::uint64_t size_ = 0;
    descriptor file_;  // last: opening it uses the others
};

}  // namespace gzip
