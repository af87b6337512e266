#include "queue/arrival_list.hpp"

#include <gtest/gtest.h>

#include <cstdint>
#include <random>
#include <set>
#include <vector>

namespace weir::test::arrivals {
namespace {

using detail::arrival_list;

std::vector<std::uint64_t> numbers_in(const arrival_list& list) {
    std::vector<std::uint64_t> numbers;
    list.visit_until([&](std::uint64_t number, const task& /*work*/) {
        numbers.push_back(number);
        return false;
    });
    return numbers;
}

TEST(ArrivalList, MatchesASetThroughLongBacklogsAndManyWithdrawals) {
    for (const unsigned seed : {1U, 2U, 3U}) {
        std::mt19937 random(seed);
        arrival_list list;
        std::set<std::uint64_t> model;
        std::uint64_t next = 0;
        std::uint64_t ran = 0;
        for (unsigned step = 0; step < 40'000; ++step) {
            const bool filling = step / 4000 % 2 == 0;
            task taken;
            if (random() % 10 < (filling ? 8U : 1U)) {
                next += 1 + random() % 3;
                task fresh = [&ran, next] { ran = next; };
                list.append(fresh, next);
                model.insert(next);
            } else if (random() % 4 == 0 && !model.empty()) {
                list.take_oldest(taken);
                taken();
                ASSERT_EQ(ran, model.extract(model.begin()).value());
            } else {
                std::uint64_t wanted = next - random() % (next / 2 + 1);
                if (const auto near = model.lower_bound(wanted); near != model.end() && random() % 8 != 0)
                    wanted = *near;
                ASSERT_EQ(list.try_take(wanted, nullptr, taken), model.erase(wanted) == 1);
                if (!taken) continue;
                taken();
                ASSERT_EQ(ran, wanted);
            }
            ASSERT_EQ(list.empty(), model.empty());
            if (step % 500 == 0) {
                ASSERT_EQ(numbers_in(list), std::vector(model.begin(), model.end()));
            }
        }
    }
}

}  // namespace
}  // namespace weir::test::arrivals
