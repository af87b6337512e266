file(GLOB sources CONFIGURE_DEPENDS *.cpp)
weir_add_test(timer SOURCES ${sources} ../support/allocations.cpp)
target_compile_definitions(timer_test PRIVATE WEIR_JDK_TRACES="${CMAKE_CURRENT_SOURCE_DIR}/jdk_traces.txt")

if(NOT WEIR_SANITIZED AND NOT CMAKE_CROSSCOMPILING)
    add_test(NAME timer.the_jdk_still_gives_its_traces COMMAND sh -c "java ScheduledOracle.java | diff jdk_traces.txt -"
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
endif()
