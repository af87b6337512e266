#include "sim/fiber.hpp"

#include <boost/context/protected_fixedsize_stack.hpp>

#include <cxxabi.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <utility>
#include <vector>

namespace weir::detail::engine {
namespace {

namespace context = boost::context;

// Mapping a stack costs more than a whole run.
class stack_cache {
public:
    stack_cache() { spare_.reserve(most_spare); }
    stack_cache(const stack_cache&) = delete;
    stack_cache& operator=(const stack_cache&) = delete;
    ~stack_cache() {
        for (context::stack_context& stack : spare_) source_.deallocate(stack);
        closed = true;
    }

    static context::stack_context take() {
        if (closed || instance().spare_.empty())
            return context::protected_fixedsize_stack(fiber::stack_size).allocate();
        const context::stack_context stack = instance().spare_.back();
        instance().spare_.pop_back();
        return stack;
    }

    static void give_back(context::stack_context stack) noexcept {
        if (closed || instance().spare_.size() == most_spare) {
            context::protected_fixedsize_stack().deallocate(stack);
        } else {
            instance().spare_.push_back(stack);
        }
    }

private:
    static constexpr std::size_t most_spare = 64;
    static inline thread_local bool closed = false;  // a static stepper outlives its thread's cache

    static stack_cache& instance() {
        thread_local stack_cache cache;
        return cache;
    }

    context::protected_fixedsize_stack source_;
    std::vector<context::stack_context> spare_;
};

struct borrowed_stack {
    context::stack_context stack;

    [[nodiscard]] context::stack_context allocate() const noexcept { return stack; }
    void deallocate(context::stack_context& /*stack*/) const noexcept {}
};

}  // namespace

fiber::fiber(void (*entry)(void*), void* argument)
    : stack_(stack_cache::take()),
      other_side_(std::allocator_arg, borrowed_stack{stack_},
                  [this, entry, argument](context::fiber&& caller) -> context::fiber {
                      other_side_ = std::move(caller);
                      entry(argument);
                      std::abort();
                  }) {}

fiber::~fiber() {
    stack_cache::give_back(stack_);
}

void fiber::resume() noexcept {
    swap_runtime_state();
    suspend();
    swap_runtime_state();
}

void fiber::suspend() noexcept {
    other_side_ = std::move(other_side_).resume();
}

bool fiber::overflows_at(const void* address) const noexcept {
    constexpr std::uintptr_t margin = std::uintptr_t{64} * 1024;
    const std::uintptr_t end = reinterpret_cast<std::uintptr_t>(stack_.sp) - stack_.size;
    return reinterpret_cast<std::uintptr_t>(address) - (end - margin) < 2 * margin;
}

void fiber::swap_runtime_state() noexcept {
    std::swap(exceptions_, *reinterpret_cast<exception_state*>(abi::__cxa_get_globals()));
    std::swap(errno_, errno);
}

}  // namespace weir::detail::engine
