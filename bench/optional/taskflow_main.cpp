// Taskflow's executor, as a program of its own because it is optional.

#include "pools/patterns.hpp"

#include <taskflow/taskflow.hpp>

namespace weir::bench {
namespace {

class taskflow_adapter {
public:
    explicit taskflow_adapter(const pool_work& work) : executor_(work.workers) {}

    void execute(auto function) { executor_.silent_async(std::move(function)); }
    auto submit(auto function) { return executor_.async(std::move(function)); }

private:
    tf::Executor executor_;
};

void measure_taskflow(command& line) {
    const pool_work work = pool_work::from(line);
    line.measure(100'000, [&](sample& result) { measure_pool<taskflow_adapter>(work, result); });
}

}  // namespace
}  // namespace weir::bench

int main(int argc, char** argv) {
    return weir::bench::run_program(argc, argv, weir::bench::measure_taskflow);
}
