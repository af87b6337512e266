#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace gzip {

/// Returns the result of a system call, or throws errno as "<action> <subject>: <reason>".
template <class Result>
Result checked(Result result, const char* action, const std::string& subject) {
    if (result >= 0) return result;
    const int error = errno;
    throw std::system_error(error, std::generic_category(), action + (" " + subject));
}

/// Owns an open file descriptor.
class descriptor {
public:
    explicit descriptor(int number) : number_(number) {}
    descriptor(const descriptor&) = delete;
    descriptor& operator=(const descriptor&) = delete;
    ~descriptor() {
        if (number_ >= 0) ::close(number_);
    }

    [[nodiscard]] int get() const { return number_; }
    [[nodiscard]] int release() { return std::exchange(number_, -1); }

private:
    int number_;
};

}  // namespace gzip
