// Counts primes on a pool, and shows each result on the main thread, which runs an event loop of the program's own.

#include "event_loop.hpp"
#include "loop_backend.hpp"

#include <weir/task_local.hpp>
#include <weir/thread_pool.hpp>

#include <array>
#include <iostream>
#include <memory>
#include <thread>

namespace {

const weir::task_local<int> request;

int primes_below(int limit) {
    int count = 0;
    for (int number = 2; number < limit; ++number) {
        int divisor = 2;
        while (divisor * divisor <= number && number % divisor != 0) ++divisor;
        if (divisor * divisor > number) ++count;
    }
    return count;
}

}  // namespace

int main() {
    const auto loop = std::make_shared<app::event_loop>();
    const weir::executor ui = weir::executor::from(std::make_shared<app::loop_backend>(loop));

    constexpr std::array limits = {1'000, 10'000, 100'000};
    std::size_t shown = 0;  // only the loop's thread touches it, so it needs no lock
    const auto show = [&, main_thread = std::this_thread::get_id()](int primes) {
        const bool on_main = std::this_thread::get_id() == main_thread;
        std::cout << primes << " primes below " << *request.get() << ", shown on "
                  << (on_main ? "the loop's thread" : "another thread") << '\n';
        if (++shown == limits.size()) loop->quit();
    };

    weir::thread_pool pool({.name = "primes"});
    for (const int limit : limits) {
        const auto scope = request.set(limit);  // follows the work to the pool, and back to the loop
        pool.execute([&, limit] { ui.execute([&show, primes = primes_below(limit)] { show(primes); }); });
    }
    loop->run();

    try {
        ui.execute([] {});
    } catch (const weir::rejected_error& error) {
        std::cout << "after quit: " << error.what() << '\n';
    }
}
