#include "sim/strategies.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <random>
#include <stdexcept>
#include <tuple>
#include <vector>

namespace weir::detail::engine {
namespace {

bool is_busy(const choice& next) noexcept {
    return !next.unlikely && next.pace == pace::busy;
}

// The standard fixes this engine's output but not its distributions', and a seed should mean the same everywhere.
class dice {
public:
    explicit dice(std::uint64_t seed) : engine_(seed) {}

    std::size_t below(std::size_t limit) { return static_cast<std::size_t>(engine_() % limit); }

    template <class Weight>
    const choice* pick(std::span<const choice> choices, const Weight& weight) {
        std::size_t total = 0;
        for (const choice& next : choices) total += weight(next);
        if (total == 0) return nullptr;
        std::size_t left = below(total);
        for (const choice& next : choices) {
            if (left < weight(next)) return &next;
            left -= weight(next);
        }
        return nullptr;
    }

private:
    std::mt19937_64 engine_;
};

// Some bugs need threads in lockstep and others need one to get far ahead, so each run draws its own odds.
class random_search final : public search {
public:
    explicit random_search(std::uint64_t seed) : dice_(seed) {}

    bool drive(run& subject) override {
        constexpr std::array<std::size_t, 3> odds = {1, 4, 32};
        const std::size_t loyalty = odds[dice_.below(odds.size())];
        const std::size_t rarity = odds[dice_.below(odds.size())];
        std::size_t faults = 0;
        const auto weight = [&](const choice& next) -> std::size_t {
            if (next.unlikely) return faults < most_faults ? full_weight / rarity : 0;
            if (next.pace == pace::waiting) return 1;
            return next.thread == subject.last_thread() && next.pace != pace::hogging ? full_weight * loyalty
                                                                                      : full_weight;
        };
        while (!subject.finished()) {
            const choice next = *dice_.pick(subject.choices(), weight);
            if (next.unlikely) ++faults;
            subject.take(next);
        }
        return true;
    }

private:
    static constexpr std::size_t full_weight = 64;
    // With no limit, a few sleepers that keep waking early are never all blocked at once, and so time never passes.
    static constexpr std::size_t most_faults = 32;

    dice dice_;
};

// Burckhardt, Kothari, Musuvathi and Nagarakatte, "A Randomized Scheduler with Probabilistic Guarantees of Finding
// Bugs" (2010). Here a change point may also be spent on an early timeout or a fault.
class pct_search final : public search {
public:
    pct_search(std::uint64_t seed, unsigned changes) : dice_(seed), change_points_(changes) {}

    bool drive(run& subject) override {
        priorities_.clear();
        lowest_ = 0;
        for (std::size_t& point : change_points_) point = dice_.below(typical_length_);
        while (!subject.finished()) subject.take(choose(subject));
        typical_length_ = (3 * typical_length_ + subject.history().size() + 3) / 4;
        return true;
    }

private:
    choice choose(const run& subject) {
        while (priorities_.size() < subject.threads().size()) {
            priorities_.push_back(1 + static_cast<std::int64_t>(dice_.below(std::size_t{1} << 30U)));
        }
        const std::span<const choice> choices = subject.choices();
        if (std::ranges::find(change_points_, subject.history().size()) != change_points_.end()) {
            const choice* const fault = dice_.pick(choices, [](const choice& next) { return next.unlikely ? 1U : 0U; });
            if (fault != nullptr && dice_.below(2) == 0) return *fault;
            priorities_[subject.last_thread()] = --lowest_;
        }

        const auto rank = [&](const choice& next) { return std::pair(!next.unlikely, priorities_[next.thread]); };
        const choice first = *std::ranges::max_element(choices, {}, rank);
        if (first.pace != pace::busy) priorities_[first.thread] = --lowest_;
        // A start is a rare step, which a change point would seldom hit.
        return *dice_.pick(choices, [&](const choice& next) -> std::size_t {
            if (next.thread != first.thread) return 0;
            return !next.unlikely ? 3 : next.kind == sim::step_kind::failed_start ? 1 : 0;
        });
    }

    dice dice_;
    std::vector<std::size_t> change_points_;
    std::vector<std::int64_t> priorities_;
    std::int64_t lowest_ = 0;
    std::size_t typical_length_ = 16;
};

// Depth first, running the body afresh for each leaf of the tree of choices.
class exhaustive_search final : public search {
public:
    explicit exhaustive_search(unsigned preemptions) : preemptions_(preemptions) {}

    bool drive(run& subject) override {
        unsigned budget = preemptions_;
        std::size_t depth = 0;
        while (!subject.finished()) {
            list_branches(subject, budget);
            std::size_t taken = 0;
            if (branches_.size() > 1) {
                const fork here{.branches = branches_.size(), .fingerprint = subject.fingerprint()};
                if (depth == path_.size()) path_.push_back(here);
                const fork& earlier = path_[depth++];
                if (earlier.branches != here.branches || earlier.fingerprint != here.fingerprint) return false;
                taken = earlier.taken;
            }
            budget -= branches_[taken].cost;
            subject.take(branches_[taken].next);
        }
        if (depth != path_.size()) return false;
        while (!path_.empty() && ++path_.back().taken == path_.back().branches) path_.pop_back();
        exhausted_ = path_.empty();
        return true;
    }

    [[nodiscard]] bool exhausted() const noexcept override { return exhausted_; }

private:
    struct fork {
        std::size_t branches;
        std::uint32_t fingerprint;
        std::size_t taken = 0;
    };

    struct branch {
        choice next;
        unsigned cost;
    };

    // A thread that begins to spin gives way for free. For one preemption it spins on instead, with no further branch,
    // in case its loop has a limit.
    void list_branches(const run& subject, unsigned budget) {
        branches_.clear();
        const choice* const last = subject.find({static_cast<std::uint16_t>(subject.last_thread()), 0});
        if (last != nullptr && last->pace == pace::spinning) return add_variants(subject, *last);

        const choice& plain = plain_choice(subject);
        add_variants(subject, plain);
        if (plain.pace > pace::began_spin) return;
        const unsigned switch_cost = last != nullptr && is_busy(*last) ? 1 : 0;
        for (const choice& next : subject.choices()) {
            if (next.thread == plain.thread && !next.unlikely) continue;
            const bool spins_on = &next == last && next.pace == pace::began_spin;
            const unsigned cost = is_busy(next) ? switch_cost : 1;
            if ((is_busy(next) || next.unlikely || spins_on) && cost <= budget) branches_.push_back({next, cost});
        }
    }

    void add_variants(const run& subject, const choice& of) {
        for (const choice& next : subject.choices()) {
            if (next.thread == of.thread && !next.unlikely) branches_.push_back({next, 0});
        }
    }

    unsigned preemptions_;
    std::vector<fork> path_;
    std::vector<branch> branches_;
    bool exhausted_ = false;
};

}  // namespace

const choice& plain_choice(const run& subject) {
    const auto& threads = subject.threads();
    return *std::ranges::min_element(subject.choices(), {}, [&](const choice& next) {
        const unsigned repeats = is_busy(next) ? 0 : 1 + threads[next.thread]->spins.repeats();
        // Wraps, so that the threads before the last one come after those behind it.
        const std::size_t distance = next.thread - subject.last_thread();
        return std::tuple(next.unlikely, repeats, distance);
    });
}

std::unique_ptr<search> make_search(const sim::options& how) {
    switch (how.strategy) {
        case sim::strategy::random: return std::make_unique<random_search>(how.seed);
        case sim::strategy::pct: return std::make_unique<pct_search>(how.seed, how.preemptions);
        case sim::strategy::exhaustive: return std::make_unique<exhaustive_search>(how.preemptions);
    }
    throw std::invalid_argument("strategy is " + std::to_string(static_cast<int>(how.strategy)) + ", which names none");
}

}  // namespace weir::detail::engine
