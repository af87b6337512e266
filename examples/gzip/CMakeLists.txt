# It waits for input and signals together with signalfd.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    return()
endif()

find_package(ZLIB REQUIRED)
add_executable(weir-gzip
    deflate_block.cpp input_file.cpp main.cpp options.cpp output_file.cpp progress.cpp stop_signals.cpp)
target_link_libraries(weir-gzip PRIVATE weir::weir ZLIB::ZLIB)
