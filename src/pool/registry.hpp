// The list of this process's pools.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sys/platform.hpp"

namespace weir::detail {

class pool_core;

/// A pool's place in the list, from publish() until its destruction.
class registration {
public:
    registration();
    registration(const registration&) = delete;
    registration& operator=(const registration&) = delete;
    ~registration();

    void publish(std::weak_ptr<pool_core> pool) noexcept;

    /// From 1, and never reused.
    [[nodiscard]] std::uint64_t id() const noexcept { return id_; }

    /// Whether the pool was made by a parent of this process.
    [[nodiscard]] bool inherited() const noexcept { return process_.forked(); }

    /// Every pool that exists, terminated or not, oldest first.
    static std::vector<std::shared_ptr<pool_core>> all();

    /// The same with no lock, for the simulator's view of a run whose threads are all stopped.
    static std::vector<std::shared_ptr<pool_core>> inspect();

private:
    const std::uint64_t id_;
    const sys::process_identity process_;
    bool listed_ = false;
    std::weak_ptr<pool_core> pool_;
    registration* older_ = nullptr;
    registration* newer_ = nullptr;
};

/// "pool-1", "pool-2" and so on.
std::string next_pool_name();

}  // namespace weir::detail
