file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
weir_add_test(compose SOURCES ${sources} ../support/allocations.cpp)
