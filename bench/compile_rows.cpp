// How long the compiler takes over the small programs in compile/, and what it makes of the simulator's seam.

#include "harness/row.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <string>
#include <system_error>
#include <vector>

namespace weir::bench::compile_rows {
namespace {

void run_compiler(const std::string& program) {
    const std::string root = WEIR_BENCH_ROOT;
    std::vector<std::string> words = {WEIR_BENCH_COMPILER,
                                      "-std=c++20",
                                      "-O2",
                                      "-I" + root + "/include",
                                      "-c",
                                      root + "/bench/compile/" + program,
                                      "-o",
                                      "/dev/null"};
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);

    pid_t compiler = 0;
    if (const int error = posix_spawn(&compiler, arguments[0], nullptr, nullptr, arguments.data(), environ)) {
        throw std::system_error(error, std::generic_category(), "cannot run " + words[0]);
    }
    int status = -1;
    waitpid(compiler, &status, 0);
    check_equal(static_cast<std::size_t>(status), 0, "the compiler's wait status");
}

auto compiling(const char* program) {
    return [program](sample& result) {
        // Not sample::time(), whose CPU time leaves out other processes.
        const auto start = clock::now();
        run_compiler(program);
        result.record("wall_ns", std::chrono::duration<double, std::nano>(clock::now() - start).count());
    };
}

void compare_seam(sample& result) {
    const std::string line =
        "'" WEIR_BENCH_ROOT "/bench/compile/seam.sh' '" WEIR_BENCH_COMPILER "' " + std::to_string(result.size());
    std::FILE* const output = popen(line.c_str(), "r");  // NOLINT(cert-env33-c): the command is the build's own
    if (output == nullptr) throw std::system_error(errno, std::generic_category(), "cannot run " + line);
    std::array<char, 32> count = {};
    static_cast<void>(std::fread(count.data(), 1, count.size() - 1, output) == 0);
    check_equal(static_cast<std::size_t>(pclose(output)), 0, "as the wait status of seam.sh");
    result.record("differing_instructions", std::stod(count.data()));
}

const registration rows([] {
    add({.id = "compile",
         .section = "Compile time",
         .title = "Compiling a small program with `-O2`",
         .contestants = {{"weir", compiling("weir.cpp")},
                         reference("standard headers", compiling("headers.cpp")),
                         reference("std::async", compiling("async.cpp"))},
         .targets = {within(50, "standard headers")},
         .note = "weir's program calls `execute` and `submit`. The next only includes `<future>`, `<functional>` and "
                 "`<stop_token>`, and the last also calls `std::async`."});
    add({.id = "seam",
         .section = "Compile time",
         .title = "The machine code, with and without the simulator's seam",
         .size = 100,
         .contestants = {{"weir", compare_seam}},
         .targets = {at_most(0, "differing_instructions")},
         .once = true,
         .note = "The seam's types are aliases of the standard's. Its row deletes its calls from the sources."});
});

}  // namespace
}  // namespace weir::bench::compile_rows
