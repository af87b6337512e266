#include <weir/detail/core/context.hpp>

#include <utility>

#include "core/thread_context.hpp"

namespace weir::detail {

context current_context() noexcept {
    return context::share(this_thread().locals);
}

bool has_context() noexcept {
    return this_thread().locals != nullptr;
}

context exchange_context(context next) noexcept {
    return context::adopt(std::exchange(this_thread().locals, next.leak()));
}

void context_node::release(std::uint32_t references) noexcept {
    // A loop, since the list may be long. Each holder's release pairs with the last holder's acquire.
    for (context_node* node = this; node != nullptr; references = 1) {
        const bool last = node->references_.load(std::memory_order_acquire) == references ||
                          node->references_.fetch_sub(references, std::memory_order_acq_rel) == references;
        if (!last) return;
        delete std::exchange(node, node->outer_.leak());
    }
}

context context_node::without_scope(const context& values) {
    if (!values || values->scope_ == nullptr) return values;
    const context& rest = values->key_ == nullptr ? values->outer_ : values;
    return !rest || rest->scope_ == nullptr ? rest : context::adopt(new context_node(rest, nullptr));
}

const context_node* context_node::find(const void* key) noexcept {
    const context_node* node = this_thread().locals;
    while (node != nullptr && node->key_ != key) node = node->outer_.get();
    return node;
}

void context_node::close() const noexcept {
    const context_node* node = this_thread().locals;
    while (node != nullptr && node != this) node = node->outer_.get();
    if (node != nullptr) exchange_context(outer_);
}

}  // namespace weir::detail
