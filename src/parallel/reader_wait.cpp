#include "parallel/reader_wait.hpp"

#include "core/caught.hpp"
#include "core/thread_context.hpp"

namespace weir::detail {
namespace {

/// Apart from the history of plain waits: this spin mostly fails where the one after it mostly succeeds.
struct waiting_reader {
    sys::spin_history spins;
};

// Both of these delete themselves once they are told. They are only hints, so it does no harm if that is late.

class early_wake final : public future_listener, public block_allocated {
public:
    explicit early_wake(const sys::word* sleepers) noexcept : sleepers_(sleepers) {}

    void on_ready() noexcept override {
        sys::wake_all(sleepers_);
        delete this;
    }

private:
    const sys::word* sleepers_;
};

class task_notice final : public future_listener, public block_allocated {
public:
    void on_ready() noexcept override {
        if (thread_host* const host = this_thread().host) host->expect_task();
        delete this;
    }
};

/// The thread sleeps on `due` itself, whose sleepers are woken before any listener can run for long. A watcher would be
/// as prompt, but wakes it under a lock that it then needs: 9% of the `ordered-map` benchmark.
void sleep_with_hints(future_state& due, future_state& last) {
    due.listen(*new task_notice);
    auto* const wake = new early_wake(due.sleepers());
    last.listen(*wake);
    due.sleep_once_unless_ready(last);
    if (last.stop_listening(*wake)) delete wake;
}

}  // namespace

void wait_for_either(future_state& due, future_state& last) noexcept {
    if (due.ready() || last.ready() || due.spin_until_ready(sys::per_thread<waiting_reader>().spins)) return;
    caught([&] { sleep_with_hints(due, last); });
}

}  // namespace weir::detail
