#include "timer/timer_queue.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <random>
#include <vector>

namespace weir::detail {
namespace {

/// Lists the subtree in order and returns its black height, checking the rules of a red-black tree on the way.
int walk_tree(const timer_node* node, const timer_node* parent, std::vector<const timer_node*>& in_order) {
    if (node == nullptr) return 0;
    const bool red = node->paint == timer_node::colour::red;
    EXPECT_EQ(node->parent, parent);
    EXPECT_FALSE(red && (parent == nullptr || parent->paint == timer_node::colour::red));
    const int height = walk_tree(node->children[0], node, in_order);
    in_order.push_back(node);
    EXPECT_EQ(walk_tree(node->children[1], node, in_order), height);
    return height + (red ? 0 : 1);
}

std::vector<const timer_node*> nodes_of(const timer_queue& timers) {
    const timer_node* root = timers.first();
    while (root != nullptr && root->parent != nullptr) root = root->parent;
    std::vector<const timer_node*> in_order;
    walk_tree(root, nullptr, in_order);
    return in_order;
}

TEST(TimerQueue, StaysBalancedAndInTheOrderOfAStablySortedList) {
    for (unsigned seed = 0; seed < 24; ++seed) {
        std::mt19937 random(seed);
        std::vector<timer_node> nodes(2 + 5 * seed);
        std::vector<const timer_node*> sorted;
        timer_queue timers;
        for (int step = 0; step < 600; ++step) {
            timer_node& node = nodes[random() % nodes.size()];
            if (timer_queue::is_queued(node)) {
                timers.erase(node);
                std::erase(sorted, &node);
            } else {
                const int drift = (static_cast<int>(seed % 3) - 1) * step;
                node.deadline = sys::time_point(std::chrono::seconds(drift + static_cast<int>(random() % 40)));
                timers.insert(node);
                sorted.insert(std::ranges::upper_bound(sorted, node.deadline, {}, &timer_node::deadline), &node);
            }
            ASSERT_EQ(nodes_of(timers), sorted) << "seed " << seed << ", step " << step;
            ASSERT_EQ(timers.size(), sorted.size());
            ASSERT_EQ(timers.first(), sorted.empty() ? nullptr : sorted.front());
            ASSERT_EQ(timers.last(), sorted.empty() ? nullptr : sorted.back());
            ASSERT_FALSE(HasFailure()) << "seed " << seed << ", step " << step;
        }
    }
}

}  // namespace
}  // namespace weir::detail
