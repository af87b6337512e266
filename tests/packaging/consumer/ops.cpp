#include <weir/ops.hpp>
#include <weir/thread_pool.hpp>

#include <iostream>

int main() {
    const weir::thread_pool pool = weir::fixed_pool(3, "orders");
    const weir::ops::admin_server admin({.address = "127.0.0.1", .port = 0});  // needs the private libraries too
    std::cout << weir::ops::prometheus_text();
}
