find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(Threads REQUIRED)

add_custom_command(OUTPUT native.c
    COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/emit.py native.c
    DEPENDS emit.py declarations.h)
Python_add_library(_native MODULE WITH_SOABI ${CMAKE_CURRENT_BINARY_DIR}/native.c pool.c)
target_include_directories(_native PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(_native PRIVATE pteron::pteron Threads::Threads)
set_target_properties(pteron PROPERTIES C_VISIBILITY_PRESET hidden)
set_source_files_properties(${PROJECT_SOURCE_DIR}/runtime/src/load.c TARGET_DIRECTORY pteron
    PROPERTIES COMPILE_DEFINITIONS PT_SPARES_PAGES)
install(TARGETS _native DESTINATION pteron COMPONENT python)
