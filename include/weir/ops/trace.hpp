/// \file
/// A timeline of tasks, for Perfetto.
#pragma once

#include <weir/duration.hpp>

#include <chrono>
#include <cstddef>
#include <memory>
#include <stop_token>
#include <string>

namespace weir::ops {

/// The bounds of a trace.
struct trace_options {
    /// The recording ends by itself after this long: more than 0, and at most an hour.
    duration length = std::chrono::seconds(1);
    /// It also ends at this many tasks: from 1 to 10 million. Each takes 32 bytes here, and about 80 in the JSON.
    std::size_t max_slices = 100'000;
};

/// Records when each worker runs each task, in the pools that are alive when it is made. A task that runs past
/// either end of the recording is cut there. A process has one recording at a time.
///
///     weir::ops::trace recording({.length = 5s});
///     recording.wait();
///     std::ofstream("trace.json") << recording.finish();
class trace {
public:
    /// Throws std::invalid_argument for an option out of range, and std::logic_error if another trace is unfinished.
    explicit trace(const trace_options& options = {});
    /// The other can then only be destroyed or assigned to.
    trace(trace&&) noexcept;
    /// First ends this recording as the destructor does.
    trace& operator=(trace&&) noexcept;
    /// Ends the recording, and discards it.
    ~trace();

    /// Blocks until the recording ends by itself, or a stop is requested.
    void wait(const std::stop_token& stop = {}) const;

    /// Ends the recording now if it has not ended, and returns Chrome's trace-event JSON, which Perfetto opens.
    /// Workers share a lock after each task until this is called. A second call throws std::logic_error.
    [[nodiscard]] std::string finish();

private:
    class recording;
    std::unique_ptr<recording> recording_;
};

}  // namespace weir::ops
