#include "harness/producers.hpp"

#include <utility>

namespace weir::bench {

producers::producers(std::size_t count, std::function<void()> produce) : produce_(std::move(produce)) {
    for (std::size_t i = 1; i < count; ++i) threads_.emplace_back([this] { serve(); });
}

producers::~producers() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
}

void producers::release() {
    {
        const std::lock_guard lock(mutex_);
        ++releases_;
    }
    changed_.notify_all();
    produce_();
}

void producers::serve() {
    for (std::size_t served = 0;; ++served) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return closed_ || releases_ > served; });
        if (closed_) return;
        lock.unlock();
        produce_();
    }
}

}  // namespace weir::bench
