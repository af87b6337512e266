#include "pools/line_up.hpp"

#include "pools/contestants.hpp"
#include "pools/floors.hpp"

#include <utility>

namespace weir::bench::pools {

namespace {

contestant as_reference(contestant shown) {
    shown.reference = true;
    return shown;
}

contestant folly_entrant(std::string name, const pool_work& work, const std::string& settings = {}) {
    return {.name = std::move(name), .external = "folly " + work.arguments() + settings};
}

void add_cpp_peers(std::vector<contestant>& all, const pool_work& work) {
    all.push_back(entrant("mutex", mutex_pool, work));
    if (work.pattern == pattern::handoff) return;
    all.push_back(folly_entrant("folly", work));
    if (work.pattern == pattern::priority) return;
    all.push_back(entrant("oneTBB", tbb_pool, work));
    all.push_back(entrant("moodycamel", moodycamel_pool, work));
    if (work.capacity != 0) return;
    all.push_back(entrant("Asio", asio_pool, work));
    all.push_back({.name = "Taskflow", .external = "taskflow " + work.arguments()});
}

void add_other_futures(std::vector<contestant>& all, const pool_work& work) {
    const contestant own_futures = folly_entrant("folly::Future", work, " own_futures=1");
    if (work.pattern == pattern::futures) return all.push_back(own_futures);
    all.push_back(as_reference(own_futures));
    all.push_back(as_reference(entrant("oneTBB task_group", tbb_run_and_wait, work)));
}

void add_jdk_peers(std::vector<contestant>& all, const pool_work& work) {
    if (work.pattern == pattern::priority) return all.push_back(jdk("JDK priority", work.arguments()));
    if (work.pattern == pattern::handoff) return all.push_back(jdk("JDK synchronous", work.arguments()));
    all.push_back(jdk("JDK linked", work.arguments()));
    all.push_back(jdk("JDK array", work.arguments() + " array=1"));
}

}  // namespace

contestant entrant(std::string name, void (*pool)(const pool_work&, sample&), const pool_work& work) {
    return {.name = std::move(name), .measure = [pool, work](sample& result) { pool(work, result); }};
}

std::vector<contestant> line_up(const pool_work& work) {
    std::vector<contestant> all = {entrant("weir", weir_pool, work)};
    add_cpp_peers(all, work);
    if (work.pattern == pattern::memory) return all;
    if (work.has_results()) add_other_futures(all, work);
    add_jdk_peers(all, work);
    all.push_back(as_reference(entrant("floor", floors::of, work)));
    return all;
}

}  // namespace weir::bench::pools
