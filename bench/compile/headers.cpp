#include <functional>
#include <future>
#include <stop_token>

int main() {
    return 0;
}
