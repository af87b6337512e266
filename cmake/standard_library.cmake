# Sets WEIR_LIBRARY_FLAGS to what the standard library needs in order to offer std::stop_token, and refuses one
# in which that does not work.

include(CheckCXXSourceCompiles)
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

    # Where it has no futex, libstdc++ 12 can lose the wake-up that ~stop_callback waits for.
    check_cxx_source_compiles("
        #include <version>
        #if defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE < 13 && !defined(_GLIBCXX_HAVE_LINUX_FUTEX)
        #error
        #endif
        int main() {}" WEIR_STOP_CALLBACK_WORKS)
    if(NOT WEIR_STOP_CALLBACK_WORKS)
        unset(WEIR_STOP_CALLBACK_WORKS CACHE)
        message(FATAL_ERROR "Outside Linux weir needs libstdc++ 13 or later: in 12, std::stop_callback can hang.")
    endif()
endblock()
