# The source archive: `cmake --build <build> --target package_source` writes <build>/weir-<version>.tar.gz.

set(CPACK_GENERATOR TGZ)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME "weir-${PROJECT_VERSION}")
set(CPACK_VERBATIM_VARIABLES ON)

# Each pattern is matched against absolute paths.
set(CPACK_SOURCE_IGNORE_FILES "/__pycache__(/|$)")
foreach(path IN ITEMS .git build node_modules CMakeUserPresets.json "${PROJECT_BINARY_DIR}")
    cmake_path(ABSOLUTE_PATH path BASE_DIRECTORY "${PROJECT_SOURCE_DIR}")
    cmake_path(IS_PREFIX path "${PROJECT_SOURCE_DIR}" holds_the_sources)
    if(NOT holds_the_sources)
        string(REGEX REPLACE "[][+.*?^$()|]" "\\\\\\0" path "${path}")
        list(APPEND CPACK_SOURCE_IGNORE_FILES "^${path}(/|$)")
    endif()
endforeach()

include(CPack)
