add_executable(weir-event-loop main.cpp)
target_link_libraries(weir-event-loop PRIVATE weir::weir)
