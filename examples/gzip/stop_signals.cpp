#include "stop_signals.hpp"

#include <poll.h>
#include <sys/signalfd.h>

#include <array>

namespace gzip {
namespace {

// One that the parent ignores, as nohup does, stays ignored.
sigset_t signals_that_would_kill() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        struct sigaction action{};
        sigaction(number, nullptr, &action);
        if (action.sa_handler != SIG_IGN) sigaddset(&signals, number);
    }
    return signals;
}

}  // namespace

stop_signals::stop_signals()
    : held_(signals_that_would_kill()), arrivals_(checked(signalfd(-1, &held_, 0), "cannot watch", "signals")) {
    pthread_sigmask(SIG_BLOCK, &held_, nullptr);
}

stop_signals::~stop_signals() {
    pthread_sigmask(SIG_UNBLOCK, &held_, nullptr);
}

void stop_signals::wait_readable(int file) const {
    std::array<pollfd, 2> watched = {{{arrivals_.get(), POLLIN, 0}, {file, POLLIN, 0}}};
    checked(poll(watched.data(), watched.size(), -1), "cannot wait for", "input");
    if (watched[0].revents != 0) throw interrupted();
}

}  // namespace gzip
