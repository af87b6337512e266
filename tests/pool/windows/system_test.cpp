// What only Windows has: its thread settings, and DLLs.
#include <weir/pool_handle.hpp>
#include <weir/thread_pool.hpp>

#include <gtest/gtest.h>
#include <windows.h>

#include <atomic>
#include <bit>

namespace weir::test {
namespace {

template <class Function>
Function* function_of(HMODULE library, const char* name) {
    return std::bit_cast<Function*>(GetProcAddress(library, name));
}

TEST(WindowsThread, HasThePoolsNameAndAttributes) {
    const thread_pool pool(
        {.name = "bücher", .thread_attributes = {.stack_size = 20 << 20, .affinity = {0}, .nice = 19}});
    const auto check = [] {
        const HANDLE self = GetCurrentThread();
        PWSTR name = nullptr;
        function_of<HRESULT(HANDLE, PWSTR*)>(GetModuleHandleA("kernel32.dll"), "GetThreadDescription")(self, &name);
        EXPECT_STREQ(name, L"bücher-1");
        LocalFree(name);

        ULONG_PTR low = 0;
        ULONG_PTR high = 0;
        GetCurrentThreadStackLimits(&low, &high);
        EXPECT_GE(high - low, 20U << 20);
        EXPECT_EQ(SetThreadAffinityMask(self, 1), 1U) << "it returns the mask from before";
        EXPECT_EQ(GetThreadPriority(self), THREAD_PRIORITY_LOWEST);
        return GetCurrentThreadId();
    };
    const std::int64_t id = pool.submit(check).get();
    EXPECT_EQ(pool_handle(pool).workers().at(0).os_id, id);
}

TEST(Dll, PoolsDestroyedAfterTheProcessHasKilledTheirWorkersLetItExit) {
    const auto program = [] {
        // The thread that calls ExitProcess() is the only one left, so a hang there ends with the test's time limit.
        function_of<void()>(LoadLibraryA(WEIR_TEST_PLUGIN), "start_endless_tasks")();
        ExitProcess(5);
    };
    EXPECT_EXIT(program(), testing::ExitedWithCode(5), "the DLL's statics were destroyed");
}

TEST(Dll, ThatHasClosedItsPoolCanBeUnloadedAgainAndAgain) {
    for (int round = 0; round < 20; ++round) {
        const HMODULE plugin = LoadLibraryA(WEIR_TEST_PLUGIN);
        ASSERT_NE(plugin, nullptr);
        std::atomic<int> ran = 0;
        function_of<void(std::atomic<int>*)>(plugin, "run_ten_tasks_and_close")(&ran);
        ASSERT_TRUE(FreeLibrary(plugin));
        ASSERT_EQ(ran, 10);
        ASSERT_EQ(GetModuleHandleA(WEIR_TEST_PLUGIN), nullptr) << "it was not unloaded";
    }
}

}  // namespace
}  // namespace weir::test
