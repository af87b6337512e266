#include "command.hpp"

#include <algorithm>
#include <sstream>

namespace conformance {
namespace {

std::string join(const std::vector<std::string>& items, char separator) {
    std::string text;
    for (const std::string& item : items) {
        if (!text.empty()) text += separator;
        text += item;
    }
    return text;
}

}  // namespace

command::command(const std::string& line) {
    std::istringstream in(line);
    for (std::string word; in >> word;) words_.push_back(word);
}

bool command::has(std::string_view flag) const {
    return std::ranges::find(words_, flag) != words_.end();
}

int command::priority() const {
    return words_.back().starts_with("priority:") ? number(words_.size() - 1) : 0;
}

const std::string& command::word(std::size_t index) const {
    if (index >= words_.size()) throw bad_input("a word is missing");
    return words_[index];
}

int command::number(std::size_t index) const {
    const std::string& text = word(index);
    std::istringstream in(text.substr(text.find(':') + 1));
    int value = 0;
    if (!(in >> value) || !in.eof()) throw bad_input("not a number: " + text);
    return value;
}

std::size_t command::count(std::size_t index) const {
    const int value = number(index);
    if (value < 0) throw bad_input("negative: " + word(index));
    return static_cast<std::size_t>(value);
}

std::string command::text() const {
    return join(words_, ' ');
}

std::string trace_list(const std::vector<std::string>& items) {
    return items.empty() ? "-" : join(items, ',');
}

}  // namespace conformance
