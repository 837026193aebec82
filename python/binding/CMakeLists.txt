# A wheel asks for the stable ABI, so that one serves every version of Python.
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(Threads REQUIRED)
if(SKBUILD_SABI_COMPONENT)
    set(stable_abi USE_SABI ${SKBUILD_SABI_VERSION})
endif()

add_custom_command(OUTPUT native.c
    COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/emit.py native.c
    DEPENDS emit.py declarations.h)
Python_add_library(_native MODULE WITH_SOABI ${stable_abi} ${CMAKE_CURRENT_BINARY_DIR}/native.c peak.c pool.c)
target_include_directories(_native PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(_native PRIVATE pteron::pteron Threads::Threads)
set_source_files_properties(pool.c PROPERTIES COMPILE_DEFINITIONS _GNU_SOURCE)
target_compile_options(_native PRIVATE $<$<C_COMPILER_ID:MSVC>:/experimental:c11atomics>)
if(MINGW)
    target_link_options(_native PRIVATE -static) # Python would not find the compiler's own DLLs
endif()
set_target_properties(pteron PROPERTIES C_VISIBILITY_PRESET hidden)
set_source_files_properties(${PROJECT_SOURCE_DIR}/runtime/src/load.c TARGET_DIRECTORY pteron
    PROPERTIES COMPILE_DEFINITIONS PT_SPARES_PAGES)
install(TARGETS _native DESTINATION pteron COMPONENT python)
