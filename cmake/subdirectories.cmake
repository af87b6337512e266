# weir_add_subdirectories(<glob> [EXCEPT <folder>...])
#
# Adds each matching folder that has a CMakeLists.txt. A folder that needs an optional part checks for it, and returns.
function(weir_add_subdirectories glob)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "EXCEPT")
    file(GLOB lists CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "${glob}/CMakeLists.txt")
    foreach(list IN LISTS lists)
        cmake_path(GET list PARENT_PATH folder)
        if(NOT folder IN_LIST arg_EXCEPT)
            add_subdirectory("${folder}")
        endif()
    endforeach()
endfunction()
