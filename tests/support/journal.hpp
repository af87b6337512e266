// What happened, in order, as told by any thread.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace weir::test {

/// Copies share one list, so a task that captures a journal by value may outlive the test's own.
///
///     journal<int> order;
///     pool.execute(order.adds(1));
///     EXPECT_EQ(order.entries(), (std::vector{1}));
template <class Entry>
class journal {
public:
    void add(Entry entry) const {
        const std::lock_guard lock(state_->mutex);
        state_->entries.push_back(std::move(entry));
    }

    /// A task that adds `entry`.
    [[nodiscard]] auto adds(Entry entry) const {
        return [self = *this, entry = std::move(entry)] { self.add(entry); };
    }

    [[nodiscard]] std::vector<Entry> entries() const {
        const std::lock_guard lock(state_->mutex);
        return state_->entries;
    }

    [[nodiscard]] std::size_t size() const {
        const std::lock_guard lock(state_->mutex);
        return state_->entries.size();
    }

private:
    struct state {
        std::mutex mutex;
        std::vector<Entry> entries;
    };

    std::shared_ptr<state> state_ = std::make_shared<state>();
};

}  // namespace weir::test
