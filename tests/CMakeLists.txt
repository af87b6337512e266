# Each folder builds its own program with weir_add_test(), from cmake/testing.cmake.
weir_add_subdirectories(*)
