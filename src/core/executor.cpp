#include <weir/executor.hpp>

#include <stdexcept>
#include <utility>

#include "core/worker_spares.hpp"

namespace weir {

rejected_error executor_backend::refusal() const {
    return rejected_error(reject_reason::saturated);
}

executor executor::from(std::shared_ptr<executor_backend> backend) {
    if (!backend) throw std::invalid_argument("weir: executor::from needs a backend, and got a null pointer");
    executor result;
    result.backend_ = std::move(backend);
    return result;
}

namespace detail {

executor_backend& backend_of(const executor& handle) {
    return handle.backend();
}

std::shared_ptr<executor_backend> copy_reference(const std::shared_ptr<executor_backend>& reference) noexcept {
    worker_spares* const own = worker_spares::of(reference.get());
    if (own != nullptr && !own->references.empty()) return own->references.pop();
    return reference;
}

void retire_reference(std::shared_ptr<executor_backend>& reference) noexcept {
    worker_spares* const own = worker_spares::of(reference.get());
    if (own != nullptr && !own->references.full()) own->references.push(std::move(reference));
}

bool try_execute_intact(executor_backend& backend, task& work, const task_options& options) {
    require_target(work);
    const task_access::settings before = task_access::save(work);
    try {
        task_access::apply(work, options);
        if (backend.try_execute(work, options)) return true;
    } catch (...) {
        task_access::restore(work, before);
        throw;
    }
    task_access::restore(work, before);
    return false;
}

void throw_empty_executor() {
    throw std::invalid_argument("weir: the executor is empty: it is default-constructed or moved from");
}

}  // namespace detail
}  // namespace weir
