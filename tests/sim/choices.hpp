// Every queue and every overload policy, by name, at the smallest size that can fill up.
#pragma once

#include "ledger.hpp"

#include <weir/overload.hpp>
#include <weir/queue.hpp>

#include <gtest/gtest.h>

#include <array>
#include <chrono>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace weir::test {

class one_slot_queue final : public work_queue {
public:
    bool try_push(task& work, const task_options& /*options*/) override {
        if (slot_) return false;
        slot_ = std::move(work);
        return true;
    }

    task try_pop() override { return std::exchange(slot_, {}); }

private:
    task slot_;
};

inline constexpr std::array queue_names = {"unbounded", "bounded",          "preallocated", "handoff",
                                           "priority",  "bounded_priority", "custom"};
inline constexpr std::array policy_names = {"reject", "caller_runs", "discard", "discard_oldest",
                                            "block",  "block_for",   "custom"};

inline auto every_queue() {
    return testing::ValuesIn(std::vector<std::string>(queue_names.begin(), queue_names.end()));
}

inline auto every_policy() {
    return testing::ValuesIn(std::vector<std::string>(policy_names.begin(), policy_names.end()));
}

inline queue queue_named(const std::string& name) {
    if (name == "unbounded") return queue::unbounded();
    if (name == "bounded") return queue::bounded(1);
    if (name == "preallocated") return queue::preallocated(1);
    if (name == "handoff") return queue::handoff();
    if (name == "priority") return queue::priority();
    if (name == "bounded_priority") return queue::priority(1);
    return queue::custom([] { return std::make_unique<one_slot_queue>(); });
}

inline overload policy_named(const std::string& name) {
    if (name == "reject") return overload::reject;
    if (name == "caller_runs") return overload::caller_runs;
    if (name == "discard") return overload::discard;
    if (name == "discard_oldest") return overload::discard_oldest;
    if (name == "block") return overload::block;
    if (name == "block_for") return overload::block_for(std::chrono::seconds(1));
    return overload::custom([](const task&, const rejected_error&) { check_no_lock(); });
}

inline std::string name_of_queue(const testing::TestParamInfo<std::string>& info) {
    return info.param;
}

}  // namespace weir::test
