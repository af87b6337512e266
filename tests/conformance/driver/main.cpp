// conformance_driver FILE: runs a scenario file (see ../README.md) through weir's public API and prints its trace.
// REPLACE_WORKER=1 in the environment sets replace_worker_on_error; the traces are the same either way.
//
// Exit status: 0 if every step settled (compare the output to judge it), 1 if one did not, 2 for bad input.
#include "scenario.hpp"

#include <cstdlib>
#include <fstream>
#include <iostream>

namespace conformance {
namespace {

class file_run {
public:
    file_run(std::string path, bool replace_workers) : path_(std::move(path)), replace_workers_(replace_workers) {}

    int run(std::istream& file) {
        int status = 0;
        for (std::string text; status == 0 && std::getline(file, text);) {
            ++line_number_;
            const command line(text);
            try {
                if (!line.is_comment()) take(line);
            } catch (const stuck& error) {
                complain(line.text() + ": " + error.what());
                status = 1;
            } catch (const bad_input& error) {
                complain(line.text() + ": " + error.what());
                status = 2;
            }
        }
        end_scenario();
        return status;
    }

private:
    void take(const command& line) {
        if (line.verb() == "scenario") {
            end_scenario();
            current_.emplace(line, replace_workers_);
        } else if (current_) {
            current_->step(line);
        } else {
            throw bad_input("expected a scenario line");
        }
    }

    void end_scenario() {
        if (!current_) return;
        for (const std::string& line : current_->take_trace()) std::cout << line << '\n';
        std::cout.flush();
        if (!current_->close()) {
            complain("the pool did not terminate");
            std::_Exit(1);  // its destructor would wait for ever
        }
        current_.reset();
    }

    void complain(const std::string& text) const { std::cerr << path_ << ':' << line_number_ << ": " << text << '\n'; }

    std::string path_;
    bool replace_workers_;
    int line_number_ = 0;
    std::optional<scenario> current_;
};

}  // namespace
}  // namespace conformance

int main(int argc, char** argv) {
    if (argc != 2) {
        std::cerr << "usage: conformance_driver FILE\n";
        return 2;
    }
    std::ifstream file(argv[1]);
    if (!file) {
        std::cerr << "cannot read " << argv[1] << '\n';
        return 2;
    }
    const char* replace = std::getenv("REPLACE_WORKER");
    return conformance::file_run(argv[1], replace != nullptr && std::string_view(replace) == "1").run(file);
}
