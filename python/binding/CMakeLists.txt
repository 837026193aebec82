find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(Threads REQUIRED)

add_custom_command(OUTPUT native.c
    COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/emit.py native.c
    DEPENDS emit.py declarations.h)
Python_add_library(_native MODULE WITH_SOABI ${CMAKE_CURRENT_BINARY_DIR}/native.c pool.c)
target_include_directories(_native PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(_native PRIVATE pteron::pteron Threads::Threads)
set_target_properties(pteron PROPERTIES C_VISIBILITY_PRESET hidden)
install(TARGETS _native DESTINATION pteron COMPONENT python)
