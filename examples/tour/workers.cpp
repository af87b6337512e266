#include "lessons.hpp"
#include "observe.hpp"

#include <atomic>
#include <chrono>
#include <exception>
#include <iostream>
#include <latch>
#include <stdexcept>
#include <string>

namespace tour {
namespace {

std::string this_worker() {
    return std::string(weir::this_task::thread_name());
}

std::string message_of(const std::exception_ptr& error) {
    try {
        std::rethrow_exception(error);
    } catch (const std::exception& thrown) {
        return thrown.what();
    }
}

void no_thread_is_the_core_thread() {
    std::latch both_started(2), one_expired(1);
    std::string first, second, expired;
    std::atomic_flag any_exited;
    const auto note_first_exit = [&](const weir::thread_info& thread) {
        if (any_exited.test_and_set()) return;
        expired = thread.name;
        one_expired.count_down();
    };
    weir::thread_pool pool({.name = "alike",
                            .core_threads = 1,
                            .max_threads = 2,
                            .keep_alive = std::chrono::milliseconds(20),
                            .queue = weir::queue::handoff(),
                            .hooks = {.thread_exit = note_first_exit}});

    pool.execute([&] {
        first = this_worker();
        both_started.arrive_and_wait();
    });
    pool.execute([&] {
        second = this_worker();
        both_started.count_down();
        one_expired.wait();
    });
    pool.wait_idle();
    std::cout << "  started " << first << ", then " << second << "; the one that expired is " << expired << '\n';
}

void no_exception_is_lost() {
    weir::thread_pool pool({.on_error = [](const weir::error_report& report) {
        std::cout << "  execute: on_error got '" << message_of(report.error) << "'\n";
    }});
    pool.execute([] { throw std::runtime_error("disk on fire"); });
    pool.wait_idle();

    weir::future<void> order = pool.submit([] { throw std::runtime_error("no such order"); });
    pool.close();
    try {
        order.get();
    } catch (const std::runtime_error& error) {
        std::cout << "  submit: get() threw '" << error.what() << "'\n";
    }
}

void name_the_worker_around_an_error(const char* setting, bool replace) {
    weir::thread_pool pool({.name = "worker",
                            .core_threads = 1,
                            .on_error = [](const weir::error_report&) {},
                            .replace_worker_on_error = replace});
    const std::string before = pool.submit(this_worker).get();
    pool.execute([] { throw std::runtime_error("unlucky"); });
    const std::string after = pool.submit(this_worker).get();
    std::cout << "  " << setting << ": " << before << " before a task throws, " << after << " after\n";
}

}  // namespace

void workers_and_errors() {
    no_thread_is_the_core_thread();
    no_exception_is_lost();
    name_the_worker_around_an_error("by default", false);
    name_the_worker_around_an_error("replace_worker_on_error", true);
}

}  // namespace tour
