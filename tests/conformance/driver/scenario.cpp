#include "scenario.hpp"

#include <algorithm>

namespace conformance {
namespace {

constexpr std::chrono::hours long_keep_alive{24};
constexpr char ids_go_here = '@';

weir::queue queue_of(const command& line) {
    const std::string& word = line.word(3);
    if (word == "unbounded") return weir::queue::unbounded();
    if (word == "handoff") return weir::queue::handoff();
    if (word == "priority") return weir::queue::priority();
    if (word.starts_with("bounded:")) return weir::queue::bounded(line.count(3));
    if (word.starts_with("array:")) return weir::queue::preallocated(line.count(3));
    throw bad_input("unknown queue: " + word);
}

weir::overload policy_of(const command& line) {
    const std::string& word = line.word(4);
    if (word == "abort") return weir::overload::reject;
    if (word == "discard") return weir::overload::discard;
    if (word == "discard_oldest") return weir::overload::discard_oldest;
    if (word == "caller_runs") return weir::overload::caller_runs;
    throw bad_input("unknown policy: " + word);
}

weir::cancel_mode cancel_mode_of(const command& line) {
    return line.has("interrupt") ? weir::cancel_mode::request_stop : weir::cancel_mode::let_finish;
}

std::string truth(bool value) {
    return value ? "true" : "false";
}

}  // namespace

void scenario::step(const command& line) {
    if ((line.verb() == "pool") == pool_.has_value()) throw bad_input("a scenario has one pool line, first");
    facts_.held = last_.held();
    std::string outcome;
    try {
        outcome = perform(line);
    } catch (const std::invalid_argument&) {
        outcome = "invalid";
    }
    if (pool_) {
        const snapshot now = settled();
        outcome += now.describe(last_);
        queue_.follow(now.queued);
        last_ = now;
    }
    lines_.push_back(line.text() + " -> " + outcome);
}

std::vector<std::string> scenario::take_trace() {
    for (auto& [index, batch] : handed_back_) {
        const std::string ids = trace_list(batch.destroy_and_name(tasks_));
        if (index < lines_.size()) lines_[index].replace(lines_[index].find(ids_go_here), 1, ids);
    }
    return std::move(lines_);
}

bool scenario::close() {
    if (!pool_) return true;
    (void)pool_->shutdown_now();
    for (auto& [id, task] : tasks_) task.release(false);
    return pool_->await_termination(patience);
}

std::string scenario::perform(const command& line) {
    const std::string& verb = line.verb();
    if (verb == "execute" || verb == "submit") return offer(line);
    if (verb == "cancel") return truth(find(line).cancel(cancel_mode_of(line)));
    if (verb == "remove") return truth(remove(find(line)));
    if (verb == "prestart_one") return truth(pool_->prestart_core_thread());
    if (verb == "prestart_all") return std::to_string(pool_->prestart_all_core_threads());
    if (verb == "shutdown_now") {
        shutdown_now();
        return std::string("returned=") + ids_go_here;
    }
    act(line);
    return "ok";
}

void scenario::act(const command& line) {
    const std::string& verb = line.verb();
    if (verb == "pool") {
        create(line);
    } else if (verb == "finish" || verb == "fail") {
        if (find(line).current_phase() != gated_task::phase::gated) throw stuck("the task is not running");
        find(line).release(verb == "fail");
    } else if (verb == "purge") {
        *facts_.held -= pool_->purge_cancelled();
        queue_.purge();
    } else if (verb == "shutdown") {
        pool_->shutdown();
    } else if (verb == "set_core") {
        pool_->reconfigure({.core_threads = line.count(1)});
        facts_.core = line.count(1);
    } else if (verb == "set_max") {
        pool_->reconfigure({.max_threads = line.count(1)});
        facts_.max = line.count(1);
    } else if (verb == "allow_core_timeout") {
        facts_.core_timeout = line.word(1) == "true";
        pool_->reconfigure({.allow_core_timeout = facts_.core_timeout});
    } else if (verb == "factory") {
        workers_.set_failing(line.word(1) == "fail");
    } else if (verb == "expire") {
        expire();
    } else {
        throw bad_input("unknown step");
    }
}

void scenario::create(const command& line) {
    facts_.core = line.count(1);
    facts_.max = line.count(2);
    by_priority_ = line.word(3) == "priority";
    pool_.emplace(weir::pool_options{
        .core_threads = facts_.core,
        .max_threads = facts_.max,
        .keep_alive = long_keep_alive,
        .queue = queue_of(line),
        .on_overload = policy_of(line),
        .thread_factory = [this](const weir::thread_info&, weir::task body) -> weir::thread {
            return workers_.start(std::move(body));
        },
        .on_error = [](const weir::error_report&) {},
        .replace_worker_on_error = replace_workers_,
    });
}

std::string scenario::offer(const command& line) {
    const int id = line.number(1);
    const auto [entry, is_new] = tasks_.try_emplace(id, id, line.priority(), line.has("deaf"));
    if (!is_new) throw bad_input("the id is already in use");
    gated_task& task = entry->second;
    facts_.held.reset();
    try {
        task.offer_to(*pool_, line.verb() == "submit");
    } catch (const weir::rejected_error&) {
        return "rejected";
    }
    queue_.add(task, by_priority_);
    return task.current_phase() == gated_task::phase::ran_on_caller ? "ran_on_caller" : "accepted";
}

bool scenario::remove(const gated_task& task) {
    if (!pool_->remove(task.handle())) return false;
    queue_.remove(task);
    --*facts_.held;
    return true;
}

void scenario::expire() {
    pool_->reconfigure({.keep_alive = std::chrono::nanoseconds(1)});
    facts_.expiring = true;
    settled();
    facts_.expiring = false;
    pool_->reconfigure({.keep_alive = long_keep_alive});
}

void scenario::shutdown_now() {
    const handed_back& batch = handed_back_[lines_.size()] = {pool_->shutdown_now(), queue_.take_all()};
    *facts_.held -= batch.tasks.size();
}

gated_task& scenario::find(const command& line) {
    const auto found = tasks_.find(line.number(1));
    if (found == tasks_.end()) throw bad_input("no such task");
    return found->second;
}

snapshot scenario::settled() {
    facts_.handed_back_alive = 0;
    for (const auto& [index, batch] : handed_back_) {
        facts_.handed_back_alive +=
            static_cast<std::size_t>(std::ranges::count_if(batch.believed, &gated_task::captures_alive));
    }
    return settle(*pool_, tasks_, workers_, facts_);
}

}  // namespace conformance
