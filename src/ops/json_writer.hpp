// Writes JSON from left to right. A tree of nlohmann::json is no option: its destructor allocates, so one failed
// allocation there would end the process.
#pragma once

#include <nlohmann/json.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace weir::ops {

/// A string, number, truth value or null, as JSON. Bytes that are not UTF-8 become U+FFFD.
inline std::string scalar_text(const nlohmann::json& scalar) {
    return scalar.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

///     out.begin_object().field("name", "orders").key("sizes").begin_array().value(2).value(4).end().end();
class json_writer {
public:
    enum class layout : bool { compact, indented };

    explicit json_writer(layout style = layout::compact) : indented_(style == layout::indented) {}

    json_writer& begin_object() { return begin('{', '}'); }
    json_writer& begin_array() { return begin('[', ']'); }

    json_writer& end() {
        const char closer = closers_.back();
        closers_.pop_back();
        if (after_ != token::opener) break_line();
        text_ += closer;
        after_ = token::value;
        return *this;
    }

    /// `name` needs no escaping.
    json_writer& key(std::string_view name) {
        separate();
        ((text_ += '"') += name) += indented_ ? "\": " : "\":";
        after_ = token::key;
        return *this;
    }

    json_writer& value(const nlohmann::json& scalar) {
        separate();
        text_ += scalar_text(scalar);
        after_ = token::value;
        return *this;
    }

    json_writer& field(std::string_view name, const nlohmann::json& scalar) { return key(name).value(scalar); }

    [[nodiscard]] std::string finish() { return std::move(text_ += '\n'); }

private:
    enum class token : std::uint8_t { opener, key, value };

    json_writer& begin(char opener, char closer) {
        separate();
        text_ += opener;
        closers_ += closer;
        after_ = token::opener;
        return *this;
    }

    void separate() {
        if (after_ == token::value) text_ += ',';
        if (after_ != token::key && !closers_.empty()) break_line();
    }

    void break_line() {
        if (indented_) (text_ += '\n').append(2 * closers_.size(), ' ');
    }

    bool indented_;
    std::string text_;
    std::string closers_;
    token after_ = token::opener;
};

}  // namespace weir::ops
