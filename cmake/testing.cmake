find_package(GTest REQUIRED)
include(GoogleTest)

# Everything that the tests run. CI builds only this under the sanitizers.
add_custom_target(test_programs)

if(WIN32)
    add_library(windows_test_support STATIC tests/support/windows/process.cpp)
    target_include_directories(windows_test_support PRIVATE tests)
endif()

# weir_add_test(<name> SOURCES <file>... [LIBRARIES <library>...] [TIMEOUT <seconds>] [OPTIMIZED] [SHARDED])
#
# Builds the GoogleTest program <name>_test, and registers each of its tests as <name>.<Suite>.<Test>.
# LIBRARIES defaults to weir::weir, and TIMEOUT, for each test, to 120. Test code is compiled without optimisation,
# which takes a third of the time, unless it is OPTIMIZED.
#
# Under a sanitizer a process takes longer to start than most tests take to run, so there the program is registered as
# eight shards, <name>.shard_<n>, and TIMEOUT is for each shard. One with very many tests can be SHARDED everywhere.
function(weir_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "OPTIMIZED;SHARDED" "TIMEOUT" "SOURCES;LIBRARIES")
    if(NOT arg_LIBRARIES)
        set(arg_LIBRARIES weir::weir)
    endif()
    if(NOT arg_TIMEOUT)
        set(arg_TIMEOUT 120)
    endif()

    add_executable(${name}_test ${arg_SOURCES})
    add_dependencies(test_programs ${name}_test)
    target_include_directories(${name}_test PRIVATE "${PROJECT_SOURCE_DIR}/tests" "${PROJECT_SOURCE_DIR}/src")
    target_link_libraries(${name}_test PRIVATE ${arg_LIBRARIES} GTest::gtest_main)
    if(WEIR_SYS STREQUAL "portable")
        target_compile_definitions(${name}_test PRIVATE WEIR_TEST_PORTABLE)
    endif()
    if(WIN32)
        target_link_libraries(${name}_test PRIVATE windows_test_support)
    endif()
    if(MINGW AND arg_SOURCES MATCHES "allocations.cpp")
        target_link_options(${name}_test PRIVATE -static) # a replaced operator new does not reach into a DLL
    endif()
    if(NOT arg_OPTIMIZED)
        target_compile_options(${name}_test PRIVATE -O0)
    endif()
    if(WEIR_SANITIZED OR arg_SHARDED)
        foreach(shard RANGE 7)
            add_test(NAME ${name}.shard_${shard} COMMAND ${name}_test)
            set_tests_properties(${name}.shard_${shard} PROPERTIES
                ENVIRONMENT "GTEST_TOTAL_SHARDS=8;GTEST_SHARD_INDEX=${shard}" TIMEOUT ${arg_TIMEOUT})
        endforeach()
    else()
        gtest_discover_tests(${name}_test TEST_PREFIX "${name}." NO_PRETTY_VALUES
            DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT ${arg_TIMEOUT})
    endif()
endfunction()
