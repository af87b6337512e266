# Apart from core_test because it replaces operator new, which blinds AddressSanitizer to a mismatched delete.
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
weir_add_test(faults SOURCES ${sources} ../support/allocations.cpp)
