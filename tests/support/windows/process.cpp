#include "support/process.hpp"

#include <windows.h>

#include <tlhelp32.h>

#include <memory>
#include <stdexcept>

namespace weir::test {
namespace {

using handle = std::unique_ptr<void, decltype(&CloseHandle)>;

ULONGLONG cpu_time(const handle& thread) {
    FILETIME created, ended, kernel, user;
    if (GetThreadTimes(thread.get(), &created, &ended, &kernel, &user) == FALSE) {
        throw std::runtime_error("GetThreadTimes failed");
    }
    return ULONGLONG{kernel.dwLowDateTime} + user.dwLowDateTime;
}

}  // namespace

std::size_t thread_count() {
    const handle snapshot(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0), CloseHandle);
    PROCESSENTRY32 entry = {};
    entry.dwSize = sizeof entry;
    for (BOOL more = Process32First(snapshot.get(), &entry); more; more = Process32Next(snapshot.get(), &entry)) {
        if (entry.th32ProcessID == GetCurrentProcessId()) return entry.cntThreads;
    }
    throw std::runtime_error("the system does not list this process");
}

bool is_asleep(std::int64_t os_id) {
    const handle thread(OpenThread(THREAD_QUERY_INFORMATION, FALSE, static_cast<DWORD>(os_id)), CloseHandle);
    const ULONGLONG before = cpu_time(thread);
    std::this_thread::sleep_for(10 * a_moment);  // many ticks of the clock that CPU time is counted in
    return cpu_time(thread) == before;
}

}  // namespace weir::test
