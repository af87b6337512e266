if(WEIR_SANITIZED OR CMAKE_CROSSCOMPILING OR NOT PROJECT_IS_TOP_LEVEL OR NOT WEIR_INSTALL)
    return()
endif()

set(cases SourceArchive FetchContent)
if(WEIR_SIM AND WEIR_OPS)
    list(APPEND cases Components)
endif()
foreach(case IN LISTS cases)
    add_test(NAME packaging.${case}
        COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/packaging_test.py" "${PROJECT_BINARY_DIR}" ${case})
    set_tests_properties(packaging.${case} PROPERTIES ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER}" COST 100)
endforeach()
