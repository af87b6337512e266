// A parallel gzip: the main thread reads and writes in order, and a pool compresses the blocks in between.
#include "deflate_block.hpp"
#include "input_file.hpp"
#include "options.hpp"
#include "output_file.hpp"
#include "progress.hpp"
#include "stop_signals.hpp"

#include <weir/ordered_map.hpp>
#include <weir/thread_pool.hpp>

#include <chrono>
#include <cstdio>

namespace gzip {
namespace {

// Enough for the other workers to stay busy behind a slow block. This alone bounds the memory in use.
constexpr std::size_t blocks_per_thread = 4;

checksum compress(const options& chosen, const stop_signals& signals, input_file& input, output_file& output) {
    const std::size_t window = blocks_per_thread * chosen.threads;
    weir::thread_pool pool({.name = "gzip", .core_threads = chosen.threads});
    progress bar(static_cast<std::uint64_t>(input.status().st_size));
    checksum whole;

    const auto read = [&] { return input.next_block(signals); };
    const auto deflate = [&](const auto& plain) { return deflate_block(plain, chosen.level); };

    output.write(member_header());
    for (const deflated_block& block : weir::ordered_map(pool, read, deflate, {.window = window})) {
        output.write(block.data);
        whole.append(block.input);
        bar.show(whole.length);
    }
    output.write(member_trailer(whole));
    return whole;
}

void run(const options& chosen) {
    input_file input(chosen.input);  // opening a pipe can block, so Ctrl-C is not yet held back
    const stop_signals signals;
    output_file output(chosen.output, chosen.force, input.status());

    const auto start = std::chrono::steady_clock::now();
    const checksum whole = compress(chosen, signals, input, output);
    output.commit();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;

    std::printf("%ju -> %ju bytes in %.2f s on %zu thread%s\n", std::uintmax_t{whole.length},
                std::uintmax_t{output.size()}, taken.count(), chosen.threads, chosen.threads == 1 ? "" : "s");
}

}  // namespace
}  // namespace gzip

int main(int argc, char** argv) {
    std::signal(SIGXFSZ, SIG_IGN);  // a file size limit becomes a write error, like a full disk
    try {
        const gzip::options chosen = gzip::parse_options(argc, argv);
        if (chosen.help) {
            std::fputs(gzip::usage, stdout);
        } else {
            gzip::run(chosen);
        }
        return 0;
    } catch (const gzip::usage_error& error) {
        std::fprintf(stderr, "weir-gzip: %s\n%s", error.what(), gzip::usage);
        return 2;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "weir-gzip: %s\n", error.what());
        return 1;
    }
}
