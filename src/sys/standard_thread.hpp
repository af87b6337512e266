#pragma once

#include <weir/detail/sys/vocabulary.hpp>

#include <thread>

namespace weir::detail::sys {

struct standard_thread final : joinable {
    void join() override { thread.join(); }
    void detach() noexcept override { thread.detach(); }

    std::thread thread;
};

}  // namespace weir::detail::sys
