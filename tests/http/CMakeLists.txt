if(NOT TARGET weir_http)
    return()
endif()

weir_add_test(http SOURCES server_test.cpp ../support/allocations.cpp LIBRARIES weir_http)
weir_embed(http_test FUNCTION weir::test::sample_assets BASE . FILES client.hpp)
