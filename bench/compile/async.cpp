#include <functional>
#include <future>
#include <stop_token>

int main() {
    return std::async(std::launch::async, [] { return 0; }).get();
}
