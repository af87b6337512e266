#include "pools/contestants.hpp"
#include "pools/patterns.hpp"

#include <asio/post.hpp>
#include <asio/thread_pool.hpp>

namespace weir::bench::pools {

namespace {

class asio_adapter {
public:
    explicit asio_adapter(const pool_work& work) : pool_(work.workers) {}

    void execute(auto function) { asio::post(pool_, std::move(function)); }
    void execute(promised_task job) {
        asio::post(pool_, [job = std::move(job)]() mutable { job(); });
    }

private:
    asio::thread_pool pool_;
};

}  // namespace

void asio_pool(const pool_work& work, sample& result) {
    measure_pool<asio_adapter>(work, result);
}

}  // namespace weir::bench::pools
