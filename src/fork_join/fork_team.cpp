#include "fork_join/fork_team.hpp"

#include <weir/detail/pool/pool_access.hpp>

#include <algorithm>
#include <utility>

#include "core/scoped_value.hpp"

namespace weir::detail {

/// Counts a thread from before it starts, since it may bring a task, until its exit hook or its failure to start.
class fork_team::duty {
public:
    explicit duty(std::shared_ptr<fork_team> team) noexcept : team_(std::move(team)) { team_->on_duty_.fetch_add(1); }
    duty(duty&&) noexcept = default;
    duty& operator=(duty&&) = delete;
    ~duty() { end(); }

    static duty*& of_this_thread() noexcept { return sys::per_thread<duty*>(); }

    void end() noexcept {
        const std::shared_ptr<fork_team> team = std::move(team_);
        if (team && team->on_duty_.fetch_sub(1) == 1) team->lingerers_.notify();
    }

private:
    std::shared_ptr<fork_team> team_;
};

// One more, for the thread that replaces a worker before that has left.
fork_team::fork_team(std::size_t threads) : threads_(threads), workers_(threads + pool_access::most_spares + 1) {}

void fork_team::equip(pool_options& options) {
    options.core_threads = options.max_threads = threads_;
    options.queue = pool_access::queue_with_deques(workers_.most());
    options.hooks.thread_start = [self = shared_from_this()](const thread_info& /*info*/) { self->enter(); };
    options.hooks.thread_exit = [self = shared_from_this()](const thread_info& /*info*/) { self->leave(); };
    thread_factory start = options.thread_factory ? std::move(options.thread_factory) : default_thread_factory;
    options.thread_factory = [self = shared_from_this(), start = std::move(start)](const thread_info& info, task body) {
        return start(info, task_access::bare([own = duty(self), body = std::move(body)]() mutable {
                         const scoped_value current(duty::of_this_thread(), &own);
                         body();
                     }));
    };
}

/// A worker that gets no deque runs its forks in turn. So does the one worker of the smallest pool, since it is faster.
void fork_team::enter() noexcept {
    if (threads_ != 1) workers_.attach([this](fork_worker& each) { return each.try_attach(*this); });
}

void fork_team::leave() {
    duty::of_this_thread()->end();
    fork_worker* const self = fork_worker::current();
    if (self == nullptr) return;
    if (!pool_->accepting()) linger();
    self->detach();
}

/// Spares may come and go for as long as a task runs, so only as many stay as the pool was made for.
void fork_team::linger() {
    const bool has_place = lingering_.fetch_add(1) < threads_;
    while (has_place && on_duty_.load() != 0) {
        lingerers_.wait_until([this] { return called_.load() || on_duty_.load() == 0; });
        answer_call();
    }
    lingering_.fetch_sub(1);
}

void fork_team::make_call() noexcept {
    if (called_.exchange(true)) return;
    sys::step("call for a thief");
    try {
        task call = task_access::bare([this] { answer_call(); });
        task_access::mark_plumbing(call);
        if (pool_->accepting()) static_cast<void>(pool_->resume(call, {.arrival = arrival::resumed}));
    } catch (...) {
        // With no memory for the call, the fork's owner runs it, and the next fork tries again.
        called_.store(false);
    }
    lingerers_.notify();
}

void fork_team::answer_call() {
    called_.store(false);
    fork_worker* const self = fork_worker::current();
    if (self == nullptr) return;
    // Each thief starts after itself, so that they do not all rob the same worker.
    const auto all = workers_.all();
    for (std::size_t offset = 1; offset < all.size(); ++offset) {
        fork_worker& victim = *all[(self->index() + offset) % all.size()];
        while (victim.has_forks()) {
            if (self->run_fork_of(victim)) return;
        }
    }
}

bool fork_team::has_forks() const noexcept {
    return std::ranges::any_of(workers_.all(), [](const auto& each) { return each->has_forks(); });
}

}  // namespace weir::detail
