#include "deflate_block.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace gzip {
namespace {

constexpr int raw_window_bits = -MAX_WBITS;  // negative: no zlib header or trailer
constexpr int default_memory_level = 8;
constexpr std::size_t flush_marker_size = 16;  // deflateBound() does not allow for Z_SYNC_FLUSH's empty block

void expect_ok(int status) {
    if (status != Z_OK) throw std::runtime_error(std::string("zlib: ") + zError(status));
}

void append_little_endian(bytes& out, std::uint32_t value) {
    for (int shift = 0; shift < 32; shift += 8) out.push_back(static_cast<unsigned char>(value >> shift));
}

}  // namespace

void checksum::append(const checksum& next) {
    crc = static_cast<std::uint32_t>(crc32_combine(crc, next.crc, static_cast<z_off_t>(next.length)));
    length += next.length;
}

deflated_block deflate_block(const plain_block& block, int level) {
    z_stream stream{};
    expect_ok(deflateInit2(&stream, level, Z_DEFLATED, raw_window_bits, default_memory_level, Z_DEFAULT_STRATEGY));
    const std::unique_ptr<z_stream, decltype(&deflateEnd)> cleanup(&stream, deflateEnd);
    if (!block.history.empty()) {
        expect_ok(deflateSetDictionary(&stream, block.history.data(), static_cast<uInt>(block.history.size())));
    }

    bytes out(deflateBound(&stream, block.data.size()) + flush_marker_size);
    stream.next_in = block.data.data();
    stream.avail_in = static_cast<uInt>(block.data.size());
    stream.next_out = out.data();
    stream.avail_out = static_cast<uInt>(out.size());
    expect_ok(deflate(&stream, Z_SYNC_FLUSH));
    if (stream.avail_out == 0) expect_ok(Z_BUF_ERROR);
    out.resize(stream.total_out);

    const auto crc = static_cast<std::uint32_t>(crc32_z(0, block.data.data(), block.data.size()));
    return {.data = std::move(out), .input = {.length = block.data.size(), .crc = crc}};
}

bytes member_header() {
    // Magic, method, no flags, no time stamp, no extra flags, Unix.
    return {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3};
}

bytes member_trailer(const checksum& input) {
    bytes out = {0x03, 0x00};  // an empty block marked as the last, which closes the deflate stream
    append_little_endian(out, input.crc);
    append_little_endian(out, static_cast<std::uint32_t>(input.length));
    return out;
}

}  // namespace gzip
