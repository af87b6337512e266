if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    message(FATAL_ERROR "weir::sim runs on Linux only: configure with -DWEIR_SIM=OFF")
endif()

find_package(Boost 1.74 REQUIRED COMPONENTS context)

file(GLOB engine_sources CONFIGURE_DEPENDS *.cpp)
add_library(weir_sim ${engine_sources} ../sys/link_guard.cpp ${WEIR_LAYER_SOURCES})
weir_publish_library(weir_sim AS sim DEPENDENCIES Threads "Boost COMPONENTS context")
target_compile_definitions(weir_sim PUBLIC WEIR_SIMULATED)
target_link_libraries(weir_sim PUBLIC Threads::Threads PRIVATE Boost::context rt)
# Traces give weir's own files relative to its root.
target_compile_options(weir_sim PRIVATE "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")
# A schedule names the build that made it by this id.
target_link_options(weir_sim PUBLIC LINKER:--build-id)

set_source_files_properties(${engine_sources} PROPERTIES UNITY_GROUP engine)
set_source_files_properties(${WEIR_LAYER_SOURCES} PROPERTIES UNITY_GROUP layers)
# The replacements of new and delete must not be inlined into their callers.
set_source_files_properties(heap.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(weir_sim PROPERTIES UNITY_BUILD_MODE GROUP)

# CMake refuses to link a target to two libraries that disagree on this.
set_target_properties(weir PROPERTIES INTERFACE_LINK_EITHER_WEIR_OR_WEIR_SIM weir)
set_target_properties(weir_sim PROPERTIES INTERFACE_LINK_EITHER_WEIR_OR_WEIR_SIM sim)
set_property(TARGET weir weir_sim APPEND PROPERTY COMPATIBLE_INTERFACE_STRING LINK_EITHER_WEIR_OR_WEIR_SIM)
