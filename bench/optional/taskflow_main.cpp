// Taskflow's executor, as a program of its own because it is optional.

#include "harness/forks.hpp"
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

std::size_t fibonacci(tf::Executor& executor, std::size_t n) {
    if (n < 2) return n;
    std::size_t forked = 0;
    tf::TaskGroup group = executor.task_group();
    group.silent_async([&executor, &forked, n] { forked = fibonacci(executor, n - 1); });
    const std::size_t other = fibonacci(executor, n - 2);
    group.corun();
    return forked + other;
}

void measure_forks(sample& result) {
    tf::Executor executor(2);
    time_forks(result, [&](std::size_t n) { return executor.async([&] { return fibonacci(executor, n); }).get(); });
}

void measure_taskflow(command& line) {
    if (line.words() == std::vector<std::string>{"fibonacci"}) return line.measure(30, measure_forks);
    const pool_work work = pool_work::from(line);
    line.measure(100'000, [&](sample& result) { measure_pool<taskflow_adapter>(work, result); });
}

}  // namespace
}  // namespace weir::bench

int main(int argc, char** argv) {
    return weir::bench::run_program(argc, argv, weir::bench::measure_taskflow);
}
