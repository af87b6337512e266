#include "sim/playback.hpp"

#include "sim/strategies.hpp"

#include <algorithm>
#include <stdexcept>
#include <tuple>
#include <utility>

namespace weir::detail::engine {
namespace {

// Takes as much of the stretch as is possible, and returns whether that was all.
bool follow_stretch(run& subject, const stretch& part) {
    for (std::uint32_t i = 0; i < part.count; ++i) {
        const choice* const next = subject.find(part.taken);
        if (next == nullptr) return false;
        subject.take(*next);
    }
    return true;
}

class simplifier {
public:
    simplifier(const std::function<void()>& body, std::unique_ptr<run> failed) : body_(body) {
        adopt(std::move(failed));
    }

    std::unique_ptr<run> simplest() && {
        search_small_bounds();
        for (bool improved = true; improved;) {
            improved = false;
            for (std::size_t at = stretches_.size(); at-- != 0 && steps_left_ > 0;) {
                if (at < stretches_.size() && improve_at(at)) improved = true;
            }
        }
        return std::move(best_);
    }

private:
    static auto complexity(const run& subject) {
        const auto faults =
            std::ranges::count_if(subject.history(), [](const taken_step& step) { return step.chosen.unlikely; });
        return std::tuple(faults, subject.stretches().size(), subject.history().size());
    }

    // Editing a schedule finds only a local best. For a small body, this finds one with the fewest preemptions.
    void search_small_bounds() {
        const std::ptrdiff_t reserve = steps_left_ / 2;
        for (unsigned bound = 0; bound <= 2; ++bound) {
            const auto all = make_search({.strategy = sim::strategy::exhaustive, .preemptions = bound});
            while (!all->exhausted() && steps_left_ > reserve) {
                auto trial = std::make_unique<run>(body_, best_->settings());
                if (!all->drive(*trial)) return;
                const bool same = fails_alike(*trial);
                consider(std::move(trial));
                if (same) return;
            }
        }
    }

    // Tries to end the schedule here, to leave this stretch out, and to join it with its thread's next one.
    bool improve_at(std::size_t at) {
        const auto offset = static_cast<std::ptrdiff_t>(at);
        if (attempt(std::span(stretches_).first(at))) return true;

        std::vector<stretch> edited = stretches_;
        edited.erase(edited.begin() + offset);
        if (attempt(edited)) return true;

        const auto same_thread = [&](const stretch& part) { return part.taken.thread == stretches_[at].taken.thread; };
        const auto later =
            std::find_if(stretches_.begin() + offset + 1, stretches_.end(), same_thread) - stretches_.begin();
        if (later == std::ssize(stretches_)) return false;
        edited = stretches_;
        std::rotate(edited.begin() + offset + 1, edited.begin() + later, edited.begin() + later + 1);
        if (attempt(edited)) return true;
        edited = stretches_;
        std::rotate(edited.begin() + offset, edited.begin() + offset + 1, edited.begin() + later);
        return attempt(edited);
    }

    bool attempt(std::span<const stretch> stretches) {
        auto trial = std::make_unique<run>(body_, best_->settings());
        for (const stretch& part : stretches) follow_stretch(*trial, part);
        finish_plainly(*trial);
        return consider(std::move(trial));
    }

    [[nodiscard]] bool fails_alike(const run& trial) const {
        const std::optional<verdict>& got = trial.failure();
        return got && got->kind == best_->failure()->kind && got->detail == best_->failure()->detail;
    }

    bool consider(std::unique_ptr<run> trial) {
        steps_left_ -= std::ssize(trial->history());
        if (trial->failure() && trial->failure()->kind == sim::failure_kind::stuck) steps_left_ = 0;
        if (!fails_alike(*trial) || complexity(*trial) >= complexity(*best_)) return false;
        adopt(std::move(trial));
        return true;
    }

    void adopt(std::unique_ptr<run> better) {
        best_ = std::move(better);
        stretches_ = best_->stretches();
    }

    const std::function<void()>& body_;
    std::unique_ptr<run> best_;
    std::vector<stretch> stretches_;
    std::ptrdiff_t steps_left_ = 1'000'000;
};

}  // namespace

bool follow(run& subject, std::span<const stretch> stretches) {
    return std::ranges::all_of(stretches, [&](const stretch& part) { return follow_stretch(subject, part); });
}

void finish_plainly(run& subject) {
    while (!subject.finished()) subject.take(plain_choice(subject));
}

schedule load_schedule(std::string_view text) {
    schedule plan = parse_schedule(text);
    if (plan.build != build_id()) {
        throw std::invalid_argument("the schedule is from another program, or from another build of this one");
    }
    return plan;
}

std::unique_ptr<run> restore(const std::function<void()>& body, const schedule& plan) {
    auto subject = std::make_unique<run>(body, plan.how);
    const std::string cause = "the schedule is from another body, or this body is not deterministic: ";
    if (!follow(*subject, plan.stretches)) {
        throw std::invalid_argument(cause + "step " + std::to_string(subject->history().size() + 1) +
                                    " is not possible");
    }
    if (subject->fingerprint() != plan.fingerprint)
        throw std::invalid_argument(cause + "its steps lead to other operations");
    return subject;
}

std::unique_ptr<run> simplify(const std::function<void()>& body, std::unique_ptr<run> failed) {
    return simplifier(body, std::move(failed)).simplest();
}

}  // namespace weir::detail::engine
