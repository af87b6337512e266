/// \file
/// Blocking queues made from a mutex and condition variables. Each notifies after it unlocks.
#pragma once

#include "harness/pool_work.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <tuple>
#include <utility>
#include <vector>

namespace weir::bench {

using plain_task = std::function<void()>;

template <class Job>
class mutex_fifo {
public:
    explicit mutex_fifo(const pool_work& work) : capacity_(work.capacity) {}

    void push(Job job) {
        std::unique_lock lock(mutex_);
        if (capacity_ != 0) has_room_.wait(lock, [&] { return jobs_.size() < capacity_; });
        jobs_.push_back(std::move(job));
        lock.unlock();
        has_job_.notify_one();
    }

    Job pop() {
        std::unique_lock lock(mutex_);
        has_job_.wait(lock, [&] { return !jobs_.empty(); });
        Job job = std::move(jobs_.front());
        jobs_.pop_front();
        lock.unlock();
        if (capacity_ != 0) has_room_.notify_one();
        return job;
    }

private:
    std::size_t capacity_;
    std::mutex mutex_;
    std::condition_variable has_job_;
    std::condition_variable has_room_;
    std::deque<Job> jobs_;
};

/// Higher priority first, and ties in order of arrival.
class mutex_heap {
public:
    explicit mutex_heap(const pool_work&) {}

    void push(plain_task job, int priority = 0) {
        std::unique_lock lock(mutex_);
        heap_.push_back({priority, ++arrivals_, std::move(job)});
        std::push_heap(heap_.begin(), heap_.end());
        lock.unlock();
        has_job_.notify_one();
    }

    plain_task pop() {
        std::unique_lock lock(mutex_);
        has_job_.wait(lock, [&] { return !heap_.empty(); });
        std::pop_heap(heap_.begin(), heap_.end());
        plain_task job = std::move(heap_.back().job);
        heap_.pop_back();
        return job;
    }

private:
    struct entry {
        int priority;
        std::size_t arrival;
        plain_task job;
        bool operator<(const entry& other) const {
            return std::tie(priority, other.arrival) < std::tie(other.priority, arrival);
        }
    };

    std::mutex mutex_;
    std::condition_variable has_job_;
    std::vector<entry> heap_;
    std::size_t arrivals_ = 0;
};

/// Accepts a job only for a worker that is waiting in pop().
class mutex_handoff {
public:
    explicit mutex_handoff(const pool_work&) {}

    void push(plain_task job) {
        std::unique_lock lock(mutex_);
        has_taker_.wait(lock, [&] { return takers_ > jobs_.size(); });
        jobs_.push_back(std::move(job));
        lock.unlock();
        has_job_.notify_one();
    }

    plain_task pop() {
        std::unique_lock lock(mutex_);
        ++takers_;
        has_taker_.notify_one();  // the wait below is what unlocks
        has_job_.wait(lock, [&] { return !jobs_.empty(); });
        --takers_;
        plain_task job = std::move(jobs_.front());
        jobs_.pop_front();
        return job;
    }

private:
    std::mutex mutex_;
    std::condition_variable has_job_;
    std::condition_variable has_taker_;
    std::deque<plain_task> jobs_;
    std::size_t takers_ = 0;
};

}  // namespace weir::bench
