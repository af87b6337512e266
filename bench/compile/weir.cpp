#include <weir/thread_pool.hpp>

int main() {
    weir::thread_pool pool;
    pool.execute([] {});
    return pool.submit([] { return 0; }).get();
}
