if(NOT WEIR_SIM)
    return()
endif()

# The simulator itself.
file(GLOB engine_tests CONFIGURE_DEPENDS engine/*_test.cpp)
weir_add_test(simulator SOURCES ${engine_tests} LIBRARIES weir::sim)

# weir, checked with it.
file(GLOB explorations CONFIGURE_DEPENDS *_test.cpp)
weir_add_test(explorations SOURCES ${explorations} harness.cpp LIBRARIES weir::sim)

if(BUILD_SHARED_LIBS)
    return()
endif()

# The link guard, for programs that are built without CMake.
foreach(library IN ITEMS weir sim)
    add_library(part_for_${library} OBJECT link_guard/part.cpp)
    target_link_libraries(part_for_${library} PRIVATE weir::${library})
endforeach()
set(link ${CMAKE_CXX_COMPILER} -o never_linked $<TARGET_OBJECTS:part_for_weir>)
add_test(NAME simulator.LinkGuard.WrongLibrary COMMAND ${link} $<TARGET_FILE:weir::sim>)
add_test(NAME simulator.LinkGuard.BothLibraries
    COMMAND ${link} $<TARGET_OBJECTS:part_for_sim> $<TARGET_FILE:weir::sim> $<TARGET_FILE:weir::weir>)
set_tests_properties(simulator.LinkGuard.WrongLibrary PROPERTIES
    PASS_REGULAR_EXPRESSION "undefined [^\n]*weir_compiled_for_weir_weir_and_not_weir_sim")
set_tests_properties(simulator.LinkGuard.BothLibraries PROPERTIES
    PASS_REGULAR_EXPRESSION "weir_link_either_weir_weir_or_weir_sim_but_not_both")
