# find_package(weir) gives weir::weir; COMPONENTS sim and ops add weir::sim and weir::ops, with what they depend on.

include(CMakeFindDependencyMacro)

foreach(weir_component IN ITEMS weir ${weir_FIND_COMPONENTS})
    include("${CMAKE_CURRENT_LIST_DIR}/component-${weir_component}.cmake" OPTIONAL RESULT_VARIABLE weir_loader)
    if(TARGET weir::${weir_component})
        set(weir_${weir_component}_FOUND TRUE)
    elseif(weir_FIND_REQUIRED_${weir_component} OR weir_component STREQUAL "weir")
        if(NOT weir_loader)
            string(CONCAT weir_NOT_FOUND_MESSAGE "this installation of weir has no component '${weir_component}': "
                "sim is built with -DWEIR_SIM=ON and ops with -DWEIR_OPS=ON")
        endif()
        set(weir_FOUND FALSE)
        return()
    else()
        # find_dependency() marks the whole package as missing, which an optional component must not do.
        unset(weir_FOUND)
        set(weir_${weir_component}_FOUND FALSE)
    endif()
endforeach()
