# Sets WEIR_LIBRARY_FLAGS to what the standard library needs in order to offer std::stop_token, and refuses one
# in which that does not work.

include(CheckCXXSymbolExists)

block(PROPAGATE WEIR_LIBRARY_FLAGS)
    set(CMAKE_CXX_STANDARD 20)
    set(CMAKE_REQUIRED_QUIET ON)
    set(WEIR_LIBRARY_FLAGS "")
    check_cxx_symbol_exists(__cpp_lib_jthread version WEIR_HAS_STOP_TOKEN)
    if(NOT WEIR_HAS_STOP_TOKEN)
        set(WEIR_LIBRARY_FLAGS -fexperimental-library) # libc++ before 20
        set(CMAKE_REQUIRED_FLAGS ${WEIR_LIBRARY_FLAGS})
        check_cxx_symbol_exists(__cpp_lib_jthread version WEIR_HAS_EXPERIMENTAL_STOP_TOKEN)
        if(NOT WEIR_HAS_EXPERIMENTAL_STOP_TOKEN)
            unset(WEIR_HAS_STOP_TOKEN CACHE)
            unset(WEIR_HAS_EXPERIMENTAL_STOP_TOKEN CACHE)
            message(FATAL_ERROR "weir needs std::stop_token: use libstdc++ 12, libc++ 19 or later.")
        endif()
    endif()
endblock()

# Where it has no futex, libstdc++ 12 can lose the wake-up that ~stop_callback waits for. So a stopped task would hang.
if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    message(FATAL_ERROR "weir needs g++ 13 or later for Windows: std::stop_callback can hang in mingw-w64's g++ 12.")
endif()
