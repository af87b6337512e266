// One line of a scenario file, and the ways in which it can go wrong.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace conformance {

/// The file is not in the scenario language.
struct bad_input : std::runtime_error {
    using runtime_error::runtime_error;
};

/// The pool has strayed from the script, so the rest of the scenario cannot be run.
struct stuck : std::runtime_error {
    using runtime_error::runtime_error;
};

class command {
public:
    explicit command(const std::string& line);

    [[nodiscard]] bool is_comment() const { return words_.empty() || words_[0].starts_with('#'); }
    [[nodiscard]] const std::string& verb() const { return word(0); }
    [[nodiscard]] bool has(std::string_view flag) const;
    [[nodiscard]] int priority() const;

    /// These throw bad_input if the word is missing or malformed. A number is written "7" or "name:7".
    [[nodiscard]] const std::string& word(std::size_t index) const;
    [[nodiscard]] int number(std::size_t index) const;
    [[nodiscard]] std::size_t count(std::size_t index) const;

    /// The line with single spaces.
    [[nodiscard]] std::string text() const;

private:
    std::vector<std::string> words_;
};

/// A LIST of the trace: comma-separated, or "-".
std::string trace_list(const std::vector<std::string>& items);

}  // namespace conformance
