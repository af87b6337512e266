#include <weir/sim.hpp>
#include <weir/thread_pool.hpp>

#include <iostream>

int main() {
    const auto body = [] {
        const weir::thread_pool pool = weir::fixed_pool(1);
        weir::sim::check(pool.submit([] { return 1; }).get() == 1);
    };
    const weir::sim::report report =
        weir::sim::explore(body, {.strategy = weir::sim::strategy::random, .schedules = 5});
    std::cout << report.schedules << (report.failure ? " failed\n" : " passed\n");
}
