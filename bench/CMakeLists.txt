set(WEIR_BENCH_PEERS "" CACHE PATH "A conda-forge prefix with the optional peers: Taskflow, folly, a JDK and .NET")

find_package(TBB REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

file(GLOB harness_sources CONFIGURE_DEPENDS harness/*.cpp)
add_library(weir_bench_harness OBJECT ${harness_sources})
target_include_directories(weir_bench_harness PUBLIC .)
target_link_libraries(weir_bench_harness PUBLIC Threads::Threads)

file(GLOB row_sources CONFIGURE_DEPENDS *.cpp load/*.cpp pools/*.cpp)
add_executable(weir_bench ${row_sources})
target_link_libraries(weir_bench PRIVATE weir_bench_harness weir::weir TBB::tbb nlohmann_json::nlohmann_json)
target_compile_definitions(weir_bench PRIVATE
    WEIR_BENCH_ROOT="${PROJECT_SOURCE_DIR}" WEIR_BENCH_COMPILER="${CMAKE_CXX_COMPILER}")
# A loop of a few instructions takes a quarter longer if it happens to straddle two cache lines, whoever calls it.
target_compile_options(weir_bench PRIVATE -falign-loops=32)
if(TARGET weir::ops)
    target_link_libraries(weir_bench PRIVATE weir::ops)
    target_compile_definitions(weir_bench PRIVATE WEIR_BENCH_OPS)
endif()

# The rows of run_scaling.py and run_model.py, which are no part of a whole run.
add_executable(weir_bench_scaling main.cpp scaling/core_rows.cpp scaling/model_rows.cpp
    pools/floors.cpp pools/moodycamel_pool.cpp pools/tbb_pool.cpp pools/weir_pool.cpp)
target_link_libraries(weir_bench_scaling PRIVATE weir_bench_harness weir::weir TBB::tbb nlohmann_json::nlohmann_json)
if(WEIR_SIM)
    add_subdirectory(model)
endif()

include(optional/peers.cmake)
add_subdirectory(integrations EXCLUDE_FROM_ALL)

# What run.py needs to know about this build. A peer that is missing has an empty path.
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/bench.ini" CONTENT "[programs]
weir = $<TARGET_FILE:weir_bench>
scaling = $<TARGET_FILE:weir_bench_scaling>
model = $<$<TARGET_EXISTS:weir_model>:$<TARGET_FILE_DIR:weir_bench>/weir_model>
taskflow = $<$<TARGET_EXISTS:weir_bench_taskflow>:$<TARGET_FILE_DIR:weir_bench>/weir_bench_taskflow>
folly = $<$<TARGET_EXISTS:weir_bench_folly>:$<TARGET_FILE_DIR:weir_bench>/weir_bench_folly>
jdk = ${bench_java}
dotnet = ${bench_dotnet}
[build]
classes = ${CMAKE_CURRENT_BINARY_DIR}/classes
assembly = ${CMAKE_CURRENT_BINARY_DIR}/dotnet/Bench.dll
peers = ${WEIR_BENCH_PEERS}
compiler = ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}, ${CMAKE_BUILD_TYPE}
")

if(WEIR_TESTS AND NOT WEIR_SANITIZED)
    add_test(NAME bench.EveryContestantDoesItsWork
        COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/run.py" --quick --build "${PROJECT_BINARY_DIR}")
    add_test(NAME bench.EveryContestantScales COMMAND Python3::Interpreter
        "${CMAKE_CURRENT_SOURCE_DIR}/run_scaling.py" --quick --build "${PROJECT_BINARY_DIR}")
    add_test(NAME bench.Driver COMMAND Python3::Interpreter -m unittest discover -s driver -t . -p "*_test.py"
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
endif()
