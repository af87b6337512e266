#pragma once

#include "descriptor.hpp"

#include <csignal>
#include <stdexcept>

namespace gzip {

struct interrupted : std::runtime_error {
    interrupted() : runtime_error("interrupted") {}
};

/// Holds back SIGINT, SIGTERM and SIGHUP while it lives, so that the program can clean up. A signal that arrived
/// meanwhile ends the process when this is destroyed, and the shell sees the usual status.
/// Make it before any pool: workers take the signal mask that is in force when their pool is made.
class stop_signals {
public:
    stop_signals();
    ~stop_signals();

    /// Blocks until `file` can be read. Throws `interrupted` if a signal has arrived.
    void wait_readable(int file) const;

private:
    sigset_t held_;
    descriptor arrivals_;
};

}  // namespace gzip
