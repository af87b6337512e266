# The peers that run as programs of their own. Each is built with weir_bench if it is installed.

set(peers "${WEIR_BENCH_PEERS}")

function(weir_add_bench_peer name)
    add_executable(weir_bench_${name} optional/${name}_main.cpp)
    target_include_directories(weir_bench_${name} SYSTEM PRIVATE "${peers}/include")
    target_link_libraries(weir_bench_${name} PRIVATE weir_bench_harness)
    add_dependencies(weir_bench weir_bench_${name})
endfunction()

if(peers AND EXISTS "${peers}/include/taskflow/taskflow.hpp")
    weir_add_bench_peer(taskflow)
endif()

if(peers AND EXISTS "${peers}/include/folly/folly-config.h")
    weir_add_bench_peer(folly)
    target_compile_definitions(weir_bench_folly PRIVATE GLOG_USE_GLOG_EXPORT)
    target_link_directories(weir_bench_folly PRIVATE "${peers}/lib")
    target_link_libraries(weir_bench_folly PRIVATE folly glog fmt jemalloc)
endif()

if(peers)
    set(jdk_hint HINTS "${peers}/bin")
endif()
find_program(javac javac ${jdk_hint} NO_CACHE)
if(javac)
    cmake_path(REPLACE_FILENAME javac java OUTPUT_VARIABLE bench_java)
    file(GLOB java_sources CONFIGURE_DEPENDS jdk/*.java)
    add_custom_command(OUTPUT classes/Bench.class DEPENDS ${java_sources}
        COMMAND "${javac}" -Xlint:all -Werror --release 17 -d classes ${java_sources})
    add_custom_target(weir_bench_jdk DEPENDS classes/Bench.class)
    add_dependencies(weir_bench weir_bench_jdk)
endif()
