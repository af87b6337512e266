#include "options.hpp"

#include <weir/thread_pool.hpp>

#include <getopt.h>

#include <array>
#include <charconv>
#include <string_view>

namespace gzip {
namespace {

int positive_up_to(int most, const std::string& name, std::string_view text) {
    int value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || value < 1 || value > most) {
        throw usage_error(name + " takes a number from 1 to " + std::to_string(most) + ", not '" + std::string(text) +
                          "'");
    }
    return value;
}

}  // namespace

options parse_options(int argc, char** argv) {
    static constexpr std::array<option, 6> long_names = {{
        {"output", required_argument, nullptr, 'o'},
        {"force", no_argument, nullptr, 'f'},
        {"threads", required_argument, nullptr, 'p'},
        {"level", required_argument, nullptr, 'l'},
        {"help", no_argument, nullptr, 'h'},
        {},
    }};
    options chosen;
    chosen.threads = weir::available_cpus();
    for (int letter = 0; (letter = getopt_long(argc, argv, "o:fp:l:h", long_names.data(), nullptr)) != -1;) {
        switch (letter) {
            case 'o': chosen.output = optarg; break;
            case 'f': chosen.force = true; break;
            case 'p': chosen.threads = static_cast<std::size_t>(positive_up_to(1024, "--threads", optarg)); break;
            case 'l': chosen.level = positive_up_to(9, "--level", optarg); break;
            case 'h': chosen.help = true; return chosen;
            default: throw usage_error("bad option");  // getopt_long has said which
        }
    }
    if (argc - optind != 1) throw usage_error("name exactly one file");
    chosen.input = argv[optind];
    if (chosen.output.empty()) chosen.output = chosen.input + ".gz";
    return chosen;
}

}  // namespace gzip
