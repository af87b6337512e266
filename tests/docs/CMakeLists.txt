# The manual covers every optional part.
if(WEIR_SANITIZED OR CMAKE_CROSSCOMPILING OR NOT WEIR_SIM OR NOT WEIR_OPS)
    return()
endif()

add_test(NAME docs.code_blocks_compile COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/compile_blocks.py")
add_test(NAME docs.a_broken_block_is_found COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/compile_blocks_test.py")
add_test(NAME docs.links COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/links_test.py")
set_tests_properties(docs.code_blocks_compile docs.a_broken_block_is_found
    PROPERTIES ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER}")
