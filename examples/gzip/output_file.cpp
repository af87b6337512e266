#include "output_file.hpp"

#include <fcntl.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <span>
#include <stdexcept>

namespace gzip {

output_file::output_file(std::string path, bool replace, const struct stat& input)
    : path_(std::move(path)),
      temporary_(std::filesystem::path(path_).replace_filename(".weir-gzip-XXXXXX")),
      replace_(replace),
      permissions_(input.st_mode & ACCESSPERMS),
      file_(create_temporary(input)) {}

output_file::~output_file() {
    if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

int output_file::create_temporary(const struct stat& input) {
    if (struct stat existing{}; ::lstat(path_.c_str(), &existing) == 0) {
        const bool is_input = existing.st_dev == input.st_dev && existing.st_ino == input.st_ino;
        if (is_input) throw std::runtime_error(path_ + " is the input");
        if (!S_ISREG(existing.st_mode)) throw std::runtime_error(path_ + " is not a regular file");
        if (!replace_) throw std::runtime_error(path_ + " already exists; --force replaces it");
    }
    return checked(::mkstemp(temporary_.data()), "cannot write", path_);
}

void output_file::write(const bytes& data) {
    for (std::span rest(data); !rest.empty();) {
        const ssize_t written = checked(::write(file_.get(), rest.data(), rest.size()), "cannot write", path_);
        rest = rest.subspan(static_cast<std::size_t>(written));
    }
    size_ += data.size();
}

void output_file::commit() {
    ::fchmod(file_.get(), permissions_);  // if the file system refuses, the file stays private
    checked(::close(file_.release()), "cannot write", path_);
    if (!replace_) {
        // Claims the name, which another program may have taken since the start.
        const descriptor claim(checked(::open(path_.c_str(), O_CREAT | O_EXCL, S_IRUSR), "cannot write", path_));
    }
    checked(std::rename(temporary_.c_str(), path_.c_str()), "cannot write", path_);
    temporary_.clear();
}

}  // namespace gzip
