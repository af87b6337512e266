#include "ops/duration_text.hpp"

#include <gtest/gtest.h>

#include <random>

namespace weir::test::duration_text {
namespace {

using namespace std::chrono_literals;
using ops::format_duration;
using ops::parse_duration;

TEST(DurationText, ReadsEveryUnit) {
    const std::pair<const char*, std::chrono::nanoseconds> samples[] = {
        {"7ns", 7ns}, {"7us", 7us}, {"500ms", 500ms}, {"60s", 60s},      {"2m", 2min},
        {"3h", 3h},   {"2d", 48h},  {"0s", 0s},       {"1.5 s", 1500ms}, {"0.3s", 300ms}};
    for (const auto& [text, time] : samples) EXPECT_EQ(parse_duration(text), time) << text;
}

TEST(DurationText, RefusesAnythingElse) {
    for (const char* text : {"", "60", "s", "-1s", "+1s", "1,5s", "1e3s", "infs", "nans", "1M", "1h30m", "1sec"}) {
        EXPECT_EQ(parse_duration(text), std::nullopt) << text;
    }
}

TEST(DurationText, Saturates) {
    EXPECT_EQ(parse_duration("9223372036854775807ns"), std::chrono::nanoseconds::max());
    EXPECT_EQ(parse_duration("999999999999d"), std::chrono::nanoseconds::max());
}

TEST(DurationText, WritesThreeDigitsThatReadBack) {
    EXPECT_EQ(format_duration(30'240ms), "30.2s");
    EXPECT_EQ(format_duration(0s), "0ns");
    std::mt19937_64 random(1);
    for (unsigned round = 0; round < 1000; ++round) {
        const std::chrono::nanoseconds time(random() >> (1 + round % 63));
        const auto count = static_cast<double>(time.count());
        EXPECT_NEAR(static_cast<double>(parse_duration(format_duration(time)).value().count()), count, count / 199);
    }
}

}  // namespace
}  // namespace weir::test::duration_text
