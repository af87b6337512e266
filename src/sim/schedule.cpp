// The text is a prefix and then numbers: the build, the fingerprint, the flags, max_steps, three for each stretch, and
// a checksum of those. Each character holds five bits of a number, lowest first, and a sixth that says "more follow".
#include "sim/schedule.hpp"

#include <array>
#include <limits>
#include <span>
#include <stdexcept>

namespace weir::detail::engine {
namespace {

constexpr std::string_view schedule_prefix = "weir1.";
constexpr std::string_view schedule_digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_";
constexpr std::string_view white_space = " \t\r\n";
constexpr unsigned digit_bits = 5;
constexpr std::uint32_t more_digits = 1U << digit_bits;
constexpr std::size_t header_numbers = 4;
constexpr std::size_t stretch_numbers = 3;
constexpr std::uint32_t when_blocked_flag = 1;

std::array<bool*, 5> flags_of(sim::options& how) {
    return {&how.spurious_wakeups, &how.failing_thread_starts, &how.safeguards.second_look, &how.safeguards.last_look,
            &how.safeguards.shared_control_word};
}

std::uint32_t pack_flags(sim::options how) {
    std::uint32_t packed = how.timeouts == sim::timeouts::when_blocked ? when_blocked_flag : 0;
    std::uint32_t bit = when_blocked_flag;
    for (const bool* flag : flags_of(how)) {
        bit <<= 1U;
        if (*flag) packed |= bit;
    }
    return packed;
}

void unpack_flags(std::uint32_t packed, sim::options& how) {
    how.timeouts = (packed & when_blocked_flag) != 0 ? sim::timeouts::when_blocked : sim::timeouts::any_step;
    for (bool* flag : flags_of(how)) {
        packed >>= 1U;
        *flag = (packed & 1U) != 0;
    }
}

std::uint32_t checksum(std::span<const std::uint32_t> numbers) {
    std::uint64_t hash = 1;
    for (const std::uint32_t number : numbers) hash = mix(hash, number);
    return static_cast<std::uint32_t>(hash);
}

[[noreturn]] void throw_damaged(const std::string& cause) {
    throw std::invalid_argument("the schedule is damaged: " + cause);
}

std::vector<std::uint32_t> read_numbers(std::string_view text, std::size_t start) {
    std::vector<std::uint32_t> numbers;
    std::uint64_t number = 0;
    unsigned shift = 0;
    for (std::size_t at = start; at < text.size(); ++at) {
        if (white_space.find(text[at]) != std::string_view::npos) continue;
        const std::size_t digit = schedule_digits.find(text[at]);
        if (digit == std::string_view::npos) throw_damaged("character " + std::to_string(at + 1) + " does not belong");
        number |= std::uint64_t{digit % more_digits} << shift;
        shift += digit_bits;
        if (number > std::numeric_limits<std::uint32_t>::max() || shift > 32 + digit_bits) {
            throw_damaged("the number at character " + std::to_string(at + 1) + " is too large");
        }
        if (digit >= more_digits) continue;
        numbers.push_back(static_cast<std::uint32_t>(number));
        if (numbers.size() > header_numbers + stretch_numbers * most_steps + 1) throw_damaged("it is too long");
        number = 0;
        shift = 0;
    }
    if (shift != 0 || numbers.size() <= header_numbers) throw_damaged("it is cut short");
    return numbers;
}

std::vector<stretch> read_stretches(std::span<const std::uint32_t> numbers, std::size_t max_steps) {
    if (numbers.size() % stretch_numbers != 0) throw_damaged("its last step is incomplete");
    std::vector<stretch> stretches;
    std::uint64_t steps = 0;
    for (; !numbers.empty(); numbers = numbers.subspan(stretch_numbers)) {
        steps += numbers[2];
        if (numbers[0] >= most_threads || numbers[1] >= most_variants || numbers[2] == 0 || steps > max_steps) {
            throw_damaged("a step is out of range");
        }
        stretches.push_back(
            {{static_cast<std::uint16_t>(numbers[0]), static_cast<std::uint16_t>(numbers[1])}, numbers[2]});
    }
    return stretches;
}

}  // namespace

std::string to_text(const schedule& plan) {
    std::vector<std::uint32_t> numbers = {plan.build, plan.fingerprint, pack_flags(plan.how),
                                          static_cast<std::uint32_t>(plan.how.max_steps)};
    for (const stretch& part : plan.stretches) {
        numbers.insert(numbers.end(), {part.taken.thread, part.taken.variant, part.count});
    }
    numbers.push_back(checksum(numbers));

    std::string text(schedule_prefix);
    for (std::uint32_t number : numbers) {
        for (; number >= more_digits; number >>= digit_bits)
            text += schedule_digits[more_digits + number % more_digits];
        text += schedule_digits[number];
    }
    return text;
}

schedule parse_schedule(std::string_view text) {
    const std::size_t start = text.find_first_not_of(white_space);
    if (start == std::string_view::npos) throw std::invalid_argument("the schedule is empty");
    if (!text.substr(start).starts_with(schedule_prefix)) {
        throw std::invalid_argument("this is not a schedule: one begins with \"" + std::string(schedule_prefix) + '"');
    }
    const std::vector<std::uint32_t> all = read_numbers(text, start + schedule_prefix.size());
    const std::span numbers(all.data(), all.size() - 1);
    if (checksum(numbers) != all.back()) throw_damaged("its checksum is wrong, so a part is missing or was changed");

    schedule plan{.build = numbers[0], .fingerprint = numbers[1], .how = {.max_steps = numbers[3]}, .stretches = {}};
    unpack_flags(numbers[2], plan.how);
    if (pack_flags(plan.how) != numbers[2] || plan.how.max_steps == 0 || plan.how.max_steps > most_steps) {
        throw_damaged("an option is out of range");
    }
    plan.stretches = read_stretches(numbers.subspan(header_numbers), plan.how.max_steps);
    return plan;
}

}  // namespace weir::detail::engine
