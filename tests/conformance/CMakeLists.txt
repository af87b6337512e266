# The driver reads /proc to learn whether the workers are asleep.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    return()
endif()

add_executable(conformance_driver
    driver/command.cpp driver/gated_task.cpp driver/main.cpp driver/queue_mirror.cpp driver/scenario.cpp
    driver/snapshot.cpp driver/worker_threads.cpp)
target_link_libraries(conformance_driver PRIVATE weir::weir)
target_compile_options(conformance_driver PRIVATE -O0)
add_dependencies(test_programs conformance_driver)

set(here "${CMAKE_CURRENT_SOURCE_DIR}")
foreach(set IN ITEMS named seeded)
    set(compare "${here}/compare.sh" "${here}/scenarios/${set}.expected"
        ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:conformance_driver> "${here}/scenarios/${set}.scenarios")
    add_test(NAME conformance.${set} COMMAND ${compare})
    add_test(NAME conformance.${set}_replacing_workers COMMAND ${CMAKE_COMMAND} -E env REPLACE_WORKER=1 ${compare})
    set_tests_properties(conformance.${set} conformance.${set}_replacing_workers PROPERTIES TIMEOUT 900)
endforeach()

if(NOT WEIR_SANITIZED AND NOT CMAKE_CROSSCOMPILING)
    add_test(NAME conformance.fresh_scenarios_on_the_jdk
        COMMAND "${here}/against_jdk.sh" $<TARGET_FILE:conformance_driver> "${CMAKE_CURRENT_BINARY_DIR}" 2 20)
endif()
