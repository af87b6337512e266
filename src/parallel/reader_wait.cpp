#include "parallel/reader_wait.hpp"

#include <memory>
#include <utility>

#include "core/block_on.hpp"
#include "core/caught.hpp"
#include "core/thread_context.hpp"

namespace weir::detail {
namespace {

/// Apart from the history of plain waits: this spin mostly fails where the one after it mostly succeeds.
struct waiting_reader {
    sys::spin_history spins;
};

/// It stays on its state's list until that is ready, and then deletes itself.
class reader_call final : public future_listener, public block_allocated {
public:
    reader_call(std::shared_ptr<event_count> news, bool is_due) noexcept : news_(std::move(news)), is_due_(is_due) {}

    void on_ready() noexcept override {
        news_->notify();
        if (thread_host* const host = this_thread().host; host != nullptr && is_due_) host->expect_task();
        delete this;
    }

private:
    std::shared_ptr<event_count> news_;
    bool is_due_;
};

}  // namespace

void wait_for_either(future_state& due, future_state& last) noexcept {
    if (due.ready() || last.ready() || due.spin_until_ready(sys::per_thread<waiting_reader>().spins)) return;
    caught([&] {
        const auto news = std::allocate_shared<event_count>(block_allocator<event_count>());
        due.listen(*new reader_call(news, true));
        last.listen(*new reader_call(news, false));
        block_on(*news, [&] { return due.ready() || last.ready(); });
    });
}

}  // namespace weir::detail
