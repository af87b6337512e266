#include "worker_threads.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <system_error>

namespace conformance {
namespace {

// The state follows the thread's name, which is in parentheses. A thread that has just exited has no file.
bool runnable(pid_t thread) {
    const int file = ::open(("/proc/self/task/" + std::to_string(thread) + "/stat").c_str(), O_RDONLY);
    if (file < 0) return false;
    std::array<char, 128> buffer{};
    const ssize_t length = ::read(file, buffer.data(), buffer.size());
    ::close(file);
    const std::string_view text(buffer.data(), length > 0 ? static_cast<std::size_t>(length) : 0);
    const std::string_view after_name = text.substr(text.rfind(')') + 1);
    return after_name.starts_with(" R") || after_name.starts_with(" D");
}

}  // namespace

std::thread worker_threads::start(weir::task body) {
    const std::lock_guard starting(mutex_);
    if (failing_) throw std::system_error(std::make_error_code(std::errc::resource_unavailable_try_again));
    ++alive_;
    return std::thread([this, body = std::move(body)]() mutable {
        std::unique_lock lock(mutex_);
        ids_.insert(::gettid());
        lock.unlock();
        body();
        lock.lock();
        ids_.erase(::gettid());
        --alive_;
    });
}

void worker_threads::set_failing(bool failing) {
    const std::lock_guard lock(mutex_);
    failing_ = failing;
}

bool worker_threads::exactly(std::size_t count) const {
    const std::lock_guard lock(mutex_);
    return alive_ == count && ids_.size() == count;
}

bool worker_threads::all_asleep() const {
    // A thread that waited for the mutex would look asleep, so it is not held while looking.
    std::unique_lock lock(mutex_);
    const std::set<pid_t> ids = ids_;
    lock.unlock();
    return std::ranges::none_of(ids, runnable);
}

}  // namespace conformance
