if(NOT WEIR_SIM)
    return()
endif()

add_executable(weir-races main.cpp)
target_link_libraries(weir-races PRIVATE weir::sim)
if(WEIR_TESTS)
    add_test(NAME races COMMAND weir-races)
endif()
