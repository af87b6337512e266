// The custom queue that the guide shows.
#pragma once

#include <weir/queue.hpp>

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace weir::test {

/// Last in, first out, with a bound.
class newest_first : public work_queue {
public:
    explicit newest_first(std::size_t capacity) : capacity_(capacity) {}

    bool try_push(task& work, const task_options& /*options*/) override {
        if (stack_.size() == capacity_) return false;
        stack_.push_back(std::move(work));
        return true;
    }

    task try_pop() override {
        if (stack_.empty()) return {};
        task top = std::move(stack_.back());
        stack_.pop_back();
        return top;
    }

    /// For pool_options::queue.
    static queue holding(std::size_t capacity) {
        return queue::custom([capacity] { return std::make_unique<newest_first>(capacity); });
    }

private:
    std::size_t capacity_;
    std::vector<task> stack_;
};

}  // namespace weir::test
