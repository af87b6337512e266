#include <weir/detail/readiness.hpp>

namespace weir::detail {
namespace {

class readiness_state final : public value_state<void>, public future_listener {
public:
    // Two references: the future's and the listener's.
    readiness_state() noexcept : value_state(2) {}

    void on_ready() noexcept override {
        if (try_start()) succeed();
        release();
    }
};

}  // namespace

future<void> readiness_of(future_state& source) {
    auto& state = *new readiness_state;
    source.listen(state);
    return future_access::adopt<void>(state);
}

}  // namespace weir::detail
