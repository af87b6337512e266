// What a future shares with whatever completes it. Every kind of future has this one state.
#pragma once

#include <weir/detail/core/block.hpp>
#include <weir/detail/core/counted.hpp>
#include <weir/detail/sys.hpp>
#include <weir/errors.hpp>
#include <weir/task_status.hpp>

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>

namespace weir::detail {

class error_sink;
class executor_state;
class future_state;
class future_watcher;
class unwrap_link;

/// Told once that a state is ready, on the thread that made it so. It must stay alive until then.
class future_listener {
public:
    future_listener(const future_listener&) = delete;
    future_listener& operator=(const future_listener&) = delete;

    virtual void on_ready() noexcept = 0;

    /// Whether on_ready() would run a continuation or a coroutine on the spot, and not just pass the news on.
    [[nodiscard]] virtual bool runs_inline() const noexcept { return false; }

    /// Whether all it does is take the state off a task_scope's list.
    [[nodiscard]] virtual bool only_leaves_a_scope() const noexcept { return false; }

    /// Under the state's lock, if it opens_scope(): it is cancelled with a stop request. May return a listener, which
    /// is told once the lock is free.
    virtual future_listener* on_stop_request() noexcept { return nullptr; }

    [[nodiscard]] virtual future_watcher* as_watcher() noexcept { return nullptr; }
    /// Whether all it does is give back the task's place in a limit or a key.
    [[nodiscard]] virtual bool only_frees_a_place() const noexcept { return false; }

    future_listener* next_listener = nullptr;
    future_listener* previous_listener = nullptr;  // kept only while the state is not ready

protected:
    future_listener() = default;
    ~future_listener() = default;
};

/// Calls on_ready() now, or deep in a chain of listeners once the current one has returned, so the stack is bounded.
void tell_listener(future_listener& listener) noexcept;

/// Deep in a chain of listeners, the next is told only after the current one returns. Call this before blocking, so as
/// not to wait for one of those.
void run_deferred_listeners() noexcept;

/// Where a task was last put in a queue. Only a hint: the queue checks that the task there is the one meant.
struct queue_ticket {
    std::int64_t rank = 0;
    std::uint64_t number = 0;
};

/// Told, under a state's lock, of each change that matters to whoever waits for it. It shares the list of listeners.
class future_watcher : public future_listener {
public:
    enum class change : std::uint8_t { queued, dependencies, ready };

    /// For `dependencies` it may return a listener, which is told once the lock is free.
    virtual future_listener* on_change(change what) noexcept = 0;

protected:
    future_watcher() = default;
    ~future_watcher() = default;

private:
    friend future_state;

    void on_ready() noexcept final { on_change(change::ready); }
    future_watcher* as_watcher() noexcept final { return this; }

    bool listed_ = false;
};

/// How much one state depends on another.
enum class need : std::uint8_t {
    last_resort,  ///< it is one of several that race, so running it could delay the wait
    useful,       ///< it may be what ends the wait
    certain       ///< the wait cannot end before it does
};

class dependency_visitor {
public:
    virtual void visit(future_state& dependency, need level) = 0;

protected:
    ~dependency_visitor() = default;
};

struct outcome_notice;

/// Whoever moves the status away from `pending` owns the callable and the outcome, and must make the state ready:
///
///     pending --try_start()--> running --succeed(), fail(), give_up()--> final and ready
///     pending --cancel()-----> cancelled, and ready once the canceller has destroyed the callable
///     running --cancel()-----> cancelled, and ready once the owner calls one of the three
///     pending --try_commit()-> running, and cancel() fails from then on
///     running --commit()-----> the same
///
/// The caller of any function holds a reference throughout.
class future_state : public block_allocated {
public:
    future_state(const future_state&) = delete;
    future_state& operator=(const future_state&) = delete;
    virtual ~future_state() {
        if (notice_ != nullptr || source_ || error_ || stop_.stop_possible()) [[unlikely]]
            destroy_rare_members();
    }

    void add_reference() noexcept { word_.add_reference(); }
    void release() noexcept {
        if (word_.release()) delete this;
    }

    [[nodiscard]] task_status status() const noexcept { return status_in(word_.load()); }
    [[nodiscard]] bool ready() const noexcept { return (word_.load() & ready_flag) != 0; }

    // For the owner.
    bool try_start() noexcept;
    /// The same, but quicker for a state that has a listener, and slower for one that has none.
    bool try_start_linked() noexcept;
    /// try_start(), for an owner whose value must not be dropped.
    bool try_commit() noexcept;
    /// The same for a state that has started. False if it is cancelled already.
    bool commit() noexcept;
    /// succeed(), with plain stores, for a state that no other thread knows of. It needs no start before it.
    void succeed_unshared() noexcept { word_.store_unshared(with_status(ready_flag, task_status::succeeded)); }
    // Each of these too does what its namesake does, for such a state that has two references.
    void start_unshared() noexcept { word_.reset_unshared(with_status(0, task_status::running), 2); }
    void release_unshared() noexcept { word_.reset_unshared(word_.load(), 1); }
    void follow_once_started_unshared(counted<future_state> source) noexcept {
        source_ = std::move(source);
        to_source_ = cancel_flow::once_started;
        word_.reset_unshared(with_status(links_flag, task_status::running), 2);
    }
    void succeed_and_release_unshared() noexcept {
        word_.reset_unshared(with_status(ready_flag, task_status::succeeded), 1);
    }
    /// Whether it is running and has two references, and no flag but the one that a source or a listener sets.
    [[nodiscard]] bool only_follows() const noexcept {
        return word_.holds(with_status(links_flag, task_status::running));
    }
    [[nodiscard]] bool has_listeners_unshared() const noexcept { return listeners_ != nullptr; }
    /// For such a state, if both references are the caller's. Returns the source.
    counted<future_state> stop_following_unshared() noexcept {
        start_unshared();
        return std::move(source_);
    }
    /// Whether it has this status and two references, and nothing is linked to it.
    [[nodiscard]] bool is_alone(task_status status) const noexcept { return word_.holds(with_status(0, status)); }

    void succeed() noexcept { finish(task_status::succeeded); }
    /// succeed() and release() in one. Returns a word that threads sleep on, which the caller must wake, or null.
    [[nodiscard]] const sys::word* succeed_and_release() noexcept;
    /// If nobody reads the error, it goes to `errors`, or else to the executor that the calling thread is working for.
    void fail(std::exception_ptr error, const char* label = "", const error_sink* errors = nullptr) noexcept;
    void give_up(const cancel_cause& cause) noexcept;
    /// Gives up for a cancelled_error, and fails for any other.
    void finish_by(std::exception_ptr error) noexcept;
    /// As the only reader of a ready `source`, takes over its failure or cancellation, and the duty to report it.
    void fail_like(future_state& source) noexcept;
    /// Has cancel() flow on to `source`, until this is ready or follows another. Forwards one that came earlier.
    void follow(counted<future_state> source) noexcept { set_source(std::move(source), cancel_flow::always); }
    /// As follow(), but a source that is pending is spared. Once it starts, it must look whether this is cancelled.
    void follow_once_started(counted<future_state> source) noexcept {
        set_source(std::move(source), cancel_flow::once_started);
    }
    /// As follow(), but only a waiter goes on to `source`, and no cancel().
    void depend_on(counted<future_state> source) noexcept { set_source(std::move(source), cancel_flow::never); }
    /// What follow() was last given, unless another source has taken its place.
    [[nodiscard]] counted<future_state> followed() noexcept;

    // For consumers.
    bool cancel(cancel_mode mode, const cancel_cause& cause = {}) noexcept;
    bool cancel_if_pending(const cancel_cause& cause = {}) noexcept;
    /// Blocks, and on a worker runs what it waits for. Throws std::system_error if the wait could never end.
    void wait();
    /// Only blocks.
    bool wait_until(sys::time_point deadline);
    /// What that does before it sleeps.
    bool spin_until_ready(sys::spin_history& history) const;
    /// Sleeps until this is ready or sleepers() is woken, or for no reason, unless `other` is ready already.
    void sleep_once_unless_ready(const future_state& other);
    [[nodiscard]] const sys::word* sleepers() const noexcept { return &awake_; }
    /// Tells the listener at once if the state is ready.
    void listen(future_listener& listener) noexcept { listen_with(listener, links_flag); }
    /// Undoes listen(). Returns false if it is too late: the listener is told all the same.
    bool stop_listening(future_listener& listener) noexcept;

    // For a dependency_walk.
    /// Does nothing if the state is ready.
    void watch(future_watcher& watcher) noexcept;
    void unwatch(future_watcher& watcher) noexcept;
    /// Tells the watchers to look at the state again.
    void tell_watchers() noexcept;
    /// What the state is waiting for now: unless overridden, its source.
    virtual void list_dependencies(dependency_visitor& visitor);
    /// Whether it has none that its own thread is not seeing to.
    [[nodiscard]] virtual bool is_plain_call() const noexcept { return false; }

    // For consumers of a ready state.
    [[nodiscard]] cancel_reason reason() const noexcept {
        return static_cast<cancel_reason>(word_.load() >> reason_shift);
    }
    [[nodiscard]] cancel_cause cause() noexcept;
    [[nodiscard]] const std::exception_ptr& error() const noexcept { return error_; }
    /// For a state that did not succeed. A sole reader takes the exception, so that it dies on the reader's thread.
    [[noreturn]] void throw_outcome(bool sole_reader);
    /// For a sole reader that has no use for the value: destroys it now, though others may hold the state for longer.
    virtual void drop_value() noexcept {}
    // Relaxed: only the reader itself and the destructor look.
    void mark_read() noexcept { read_.store(true, std::memory_order_relaxed); }
    [[nodiscard]] bool was_read() const noexcept { return read_.load(std::memory_order_relaxed); }

    // For the running task.
    [[nodiscard]] bool stop_requested() const noexcept { return (word_.load() & stop_flag) != 0; }
    /// Made on first use.
    std::stop_source stop_source();
    /// No later request reaches the source that has been made.
    void forget_stop_source() noexcept;

    // For queues. A task's *home* is the executor that has it queued. That must live until the task has started, or
    // left home.
    /// Under the queue's lock. Returns whether the task is cancelled already, in which case the home may not be told.
    bool note_queued(executor_state* home, queue_ticket ticket) noexcept {
        ticket_rank_.store(ticket.rank, std::memory_order_relaxed);
        ticket_number_.store(ticket.number, std::memory_order_relaxed);
        // Pairs with watch() and with a canceller, which each change the word and then read the home.
        home_.store(home);
        const std::uint32_t word = word_.load();
        if ((word & watched_flag) != 0) [[unlikely]]
            tell_watchers_of_queueing();
        return status_in(word) == task_status::cancelled;
    }
    /// The same for a state that no other thread can get at.
    void note_queued_unshared(executor_state* home, queue_ticket ticket) noexcept {
        ticket_rank_.store(ticket.rank, std::memory_order_relaxed);
        ticket_number_.store(ticket.number, std::memory_order_relaxed);
        sys::store_unshared(home_, home);
    }
    /// The group or coroutine that the task is a part of, if a waiter for that may look for it in a task_deque.
    [[nodiscard]] virtual const void* whole() const noexcept { return nullptr; }
    /// Whether the task is to go behind those that are waiting, even where the newest is taken first.
    [[nodiscard]] virtual bool yields() const noexcept { return false; }
    void leave_home() noexcept;
    /// For whoever destroys the task without running it.
    void drop_unrun(const cancel_cause& cause) noexcept;
    /// Leaves home, and notes that this pool's shutdown was why.
    void note_handed_back(std::uint64_t pool_id) noexcept;
    [[nodiscard]] bool was_handed_back_by(std::uint64_t pool_id) noexcept;
    /// Null unless the task is pending.
    [[nodiscard]] std::shared_ptr<executor_state> home() noexcept;
    [[nodiscard]] bool is_at(const executor_state* executor) const noexcept { return home_.load() == executor; }
    // Relaxed: a queue checks the ticket under its own lock.
    [[nodiscard]] queue_ticket ticket() const noexcept {
        return {ticket_rank_.load(std::memory_order_relaxed), ticket_number_.load(std::memory_order_relaxed)};
    }

    // For a task_scope.
    /// listen(), for a scope that this state opens.
    void open_scope(future_listener& scope) noexcept { listen_with(scope, scope_flag); }
    [[nodiscard]] bool has_scope() const noexcept { return (word_.load() & scope_flag) != 0; }
    /// Whether it only stands in for a task that has no future, whose exception must be reported as such.
    [[nodiscard]] virtual bool is_stand_in() const noexcept { return false; }

    // For an unwrap_link.
    [[nodiscard]] virtual unwrap_link* unwrapper() noexcept { return nullptr; }
    /// A task_handle refers to it. Relaxed: the future is given to the link afterwards.
    void mark_exposed() noexcept { exposed_.store(true, std::memory_order_relaxed); }
    /// Before the task runs: it will keep its place in this adapter, now its home, until it is ready.
    void note_holds_place(executor_state& adapter) noexcept;
    /// Whether nobody but this listener can tell what becomes of the state. A place that it holds does not count if
    /// `successor`, which it waits for, holds one in the same adapter.
    [[nodiscard]] bool matters_only_to(const future_listener& listener, const future_state& successor) noexcept;

    /// Calls the callable of a started state. Returns true with the value stored, or false if the state is to
    /// finish by itself. If it returns true or throws, the caller drops the callable and finishes the state.
    virtual bool invoke() { return true; }
    /// After invoke() has returned false, once the executor is done with the task. The state is not ready before this.
    virtual void finish_by_itself() noexcept {}
    virtual void drop_callable() noexcept {}

protected:
    explicit future_state(std::uint32_t references) noexcept : word_(references) {}

    /// Called once, by the canceller, for a state that has more to cancel than what it follows.
    virtual void on_cancel(cancel_mode /*mode*/) noexcept {}
    /// Called by the canceller, before that, if the task was queued.
    virtual void on_timed_out_at(const executor_state& /*home*/) noexcept {}
    /// Called once the callable of a cancelled pending state is gone. If false, the state calls give_up() later.
    virtual bool ready_on_cancel() noexcept { return true; }

private:
    enum class cancel_flow : std::uint8_t { never, once_started, always };

    static constexpr std::uint32_t status_bits = 7;
    static constexpr std::uint32_t ready_flag = 8;
    static constexpr std::uint32_t sleepers_flag = 16;
    static constexpr std::uint32_t stop_flag = 32;
    static constexpr std::uint32_t links_flag = 64;  // there may be listeners, or a source to let go of
    static constexpr std::uint32_t watched_flag = 128;
    static constexpr std::uint32_t scope_flag = 256;  // a scope listens, and without `links_flag` nothing else does
    static constexpr std::uint32_t committed_flag = 512;
    static constexpr std::uint32_t reason_shift = 10;

    static task_status status_in(std::uint32_t word) noexcept { return static_cast<task_status>(word & status_bits); }
    static std::uint32_t with_status(std::uint32_t word, task_status status, cancel_reason reason = {}) noexcept {
        return (word & ~status_bits) | static_cast<std::uint32_t>(status) |
               static_cast<std::uint32_t>(reason) << reason_shift;
    }

    /// Those in unions, and the notice. A state that has none of them is destroyed without a call.
    void destroy_rare_members() noexcept;
    std::optional<task_status> mark_cancelled(cancel_mode mode, const cancel_cause& cause,
                                              bool even_if_running) noexcept;
    counted<future_state> carry_out_cancel(task_status was, cancel_mode mode) noexcept;
    static void cancel_sources(counted<future_state> source, cancel_mode mode, const cancel_cause& cause) noexcept;
    void note_cause(const cancel_cause& cause) noexcept;
    void replace_notice(outcome_notice* next) noexcept;
    void finish(task_status outcome, cancel_reason reason = {}) noexcept;
    std::uint32_t mark_ready(task_status outcome, cancel_reason reason) noexcept;
    void announce(std::uint32_t word) noexcept;
    void release_links() noexcept;
    void add_listener(future_listener& listener) noexcept;
    void remove_listener(future_listener& listener) noexcept;
    void release_watchers() noexcept;
    void set_source(counted<future_state> source, cancel_flow flow) noexcept;
    std::uint32_t set_flags(std::uint32_t flags) noexcept;
    void listen_with(future_listener& listener, std::uint32_t flags) noexcept;
    future_listener* notify_watchers(future_watcher::change what) noexcept;
    void tell_watchers_of_queueing() noexcept;
    [[nodiscard]] std::shared_ptr<executor_state> share_home() const noexcept;

    sys::counted_word word_;
    sys::stat_counter<std::int64_t> ticket_rank_ = 0;
    sys::stat_counter<std::uint64_t> ticket_number_ = 0;
    sys::paired<executor_state*> home_ = nullptr;  // cleared only under the lock

    // Written by the owner before the state is ready.
    union {
        std::exception_ptr error_ = nullptr;  // NOLINT(bugprone-throw-keyword-missing): it is no exception
    };

    sys::word awake_ = 0;  // what waiters sleep on

    sys::mutex mutex_;  // guards this group
    future_listener* listeners_ = nullptr;
    outcome_notice* notice_ = nullptr;
    union {
        counted<future_state> source_ = {};
    };
    union {
        std::stop_source stop_{std::nostopstate};
    };
    cancel_flow to_source_ = cancel_flow::never;
    bool holds_place_ = false;

    sys::stat_counter<bool> read_ = false;
    sys::stat_counter<bool> exposed_ = false;
};

/// A state with room for a T, which may be void or a reference.
template <class T>
class value_state : public future_state {
public:
    explicit value_state(std::uint32_t references) noexcept : future_state(references) {}

    /// For the owner: stores what `make()` returns.
    template <class Make>
    void store_result_of(Make&& make) {
        if constexpr (std::is_void_v<T>) {
            std::forward<Make>(make)();
        } else if constexpr (std::is_reference_v<T>) {
            value_.emplace(std::addressof(std::forward<Make>(make)()));
        } else {
            value_.emplace(std::forward<Make>(make)());
        }
    }

    /// For the only reader of a ready state: the value, or else the exception.
    T take() {
        mark_read();
        if (status() != task_status::succeeded) throw_outcome(true);
        if constexpr (std::is_reference_v<T>) {
            return **value_;
        } else if constexpr (!std::is_void_v<T>) {
            T result(std::move(*value_));
            value_.reset();
            return result;
        }
    }

    void drop_value() noexcept override { value_.reset(); }

    /// For one of several readers: a reference to the value, or else the exception.
    decltype(auto) peek() {
        mark_read();
        if (status() != task_status::succeeded) throw_outcome(false);
        if constexpr (std::is_reference_v<T>) {
            return **value_;
        } else if constexpr (!std::is_void_v<T>) {
            return std::as_const(*value_);
        }
    }

    /// For the owner: finishes as the ready `source` did, and as its only reader. If this is cancelled the value is not
    /// moved, so the source may give it back to where it came from.
    void finish_like(value_state& source) noexcept {
        if (source.status() != task_status::succeeded) return fail_like(source);
        if (commit()) return finish_with_result_of([&]() -> T { return source.take(); });
        source.drop_value();
        succeed();
    }

    /// For the owner: succeeds with what `make()` returns, or fails with what it throws.
    template <class Make>
    void finish_with_result_of(const Make& make) noexcept {
        std::exception_ptr error;
        try {
            store_result_of(make);
        } catch (...) {
            error = std::current_exception();
        }
        if (error) return finish_by(std::move(error));
        succeed();
    }

private:
    using stored = std::conditional_t<std::is_reference_v<T>, std::remove_reference_t<T>*, T>;

    std::optional<std::conditional_t<std::is_void_v<T>, bool, stored>> value_;
};

}  // namespace weir::detail
