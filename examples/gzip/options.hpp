#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

namespace gzip {

inline constexpr const char* usage = R"(usage: weir-gzip [options] FILE
Compresses FILE to FILE.gz on several threads, and keeps FILE.

  -o, --output PATH   write PATH instead of FILE.gz
  -f, --force         replace the output if it exists
  -p, --threads N     1 to 1024; by default one for each CPU
  -l, --level N       1 (fastest) to 9 (smallest); by default 6
  -h, --help          print this
)";

struct options {
    std::string input;
    std::string output;
    std::size_t threads = 0;
    int level = 6;
    bool force = false;
    bool help = false;
};

struct usage_error : std::runtime_error {
    using runtime_error::runtime_error;
};

options parse_options(int argc, char** argv);

}  // namespace gzip
