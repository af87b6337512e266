// The gzip format (RFC 1952), made from blocks that are compressed independently and then joined in order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace gzip {

using bytes = std::vector<unsigned char>;

inline constexpr std::size_t block_size = std::size_t{128} * 1024;

/// How far back deflate looks for a match.
inline constexpr std::size_t history_size = std::size_t{32} * 1024;

struct plain_block {
    bytes history;  ///< the input just before `data`, so that splitting it costs almost no compression
    bytes data;
};

/// The length and CRC-32 of a stretch of input.
struct checksum {
    std::uint64_t length = 0;
    std::uint32_t crc = 0;

    void append(const checksum& next);
};

struct deflated_block {
    bytes data;  ///< ends on a byte boundary, and leaves the deflate stream open
    checksum input;
};

deflated_block deflate_block(const plain_block& block, int level);

/// What goes before the first block and after the last.
bytes member_header();
bytes member_trailer(const checksum& input);

}  // namespace gzip
