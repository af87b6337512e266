if(NOT WEIR_SIM)
    return()
endif()

# The simulator itself.
file(GLOB engine_tests CONFIGURE_DEPENDS engine/*_test.cpp)
weir_add_test(simulator SOURCES ${engine_tests} LIBRARIES weir::sim)

# weir, checked with it.
file(GLOB explorations CONFIGURE_DEPENDS *_test.cpp)
weir_add_test(explorations SOURCES ${explorations} harness.cpp LIBRARIES weir::sim)
