if(WEIR_SANITIZED OR CMAKE_CROSSCOMPILING OR NOT WEIR_SIM OR NOT WEIR_OPS)
    return()
endif()

add_test(NAME headers.each_compiles_alone COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/headers_test.py")
set_tests_properties(headers.each_compiles_alone PROPERTIES ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER}" COST 100)
