if(NOT TARGET weir-service OR WEIR_SANITIZED)
    return()
endif()

add_test(NAME service.under_wrk COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/service_test.py")
set_tests_properties(service.under_wrk PROPERTIES
    ENVIRONMENT "WEIR_SERVICE=$<TARGET_FILE:weir-service>;PYTHONPATH=${PROJECT_SOURCE_DIR}/examples/service")
