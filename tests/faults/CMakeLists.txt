# Apart from core_test because it replaces operator new, which blinds AddressSanitizer to a mismatched delete.
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
if(WEIR_SYS STREQUAL "linux")
    list(APPEND sources linux/process_size_test.cpp)
endif()
weir_add_test(faults SOURCES ${sources} ../support/allocations.cpp)
