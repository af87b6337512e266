// An object that lives as a thread_local would.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#ifdef __MINGW32__
#include <cxxabi.h>
#endif

namespace weir::test {

/// Lets go of `object` while the calling thread's thread_local objects are destroyed.
inline void keep_until_thread_exit(std::shared_ptr<void> object) {
#ifdef __MINGW32__
    // Its g++ frees a thread_local before it runs the destructor, so this one is on the heap.
    using holder = std::shared_ptr<void>;
    abi::__cxa_thread_atexit([](void* held) { delete static_cast<holder*>(held); }, new holder(std::move(object)),
                             nullptr);
#else
    thread_local std::vector<std::shared_ptr<void>> kept;
    kept.push_back(std::move(object));
#endif
}

}  // namespace weir::test
