# It waits for a signal with sigwait.
if(NOT UNIX)
    return()
endif()

add_executable(weir-heartbeat main.cpp)
target_link_libraries(weir-heartbeat PRIVATE weir::weir)
