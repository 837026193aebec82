cmake_minimum_required(VERSION 3.20)
project(pteron VERSION 0.1.0 LANGUAGES C)

option(PTERON_PYTHON "Build the Python extension" OFF)
option(PTERON_WERROR "Treat warnings as errors" OFF)
option(PTERON_MESSAGES "Keep the text of errors" ON)
option(PTERON_F64 "Arithmetic in float64" ON)
option(PTERON_HALF "Arithmetic in float16 and bfloat16" ON)
option(PTERON_COMPLEX "Arithmetic in complex numbers" ON)
if(PTERON_PYTHON)
    set(PTERON_MAX_RANK 16)
    set(CMAKE_POSITION_INDEPENDENT_CODE ON)
else()
    set(PTERON_MAX_RANK 8 CACHE STRING "The most dimensions of a tensor, up to 16")
endif()
if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
    set(CMAKE_BUILD_TYPE Release)
endif()

include(GNUInstallDirs)

file(GLOB_RECURSE pteron_sources CONFIGURE_DEPENDS runtime/*.c kernels/*.c)
add_library(pteron STATIC ${pteron_sources})
add_library(pteron::pteron ALIAS pteron)
target_compile_features(pteron PUBLIC c_std_11)
set_target_properties(pteron PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF)
target_include_directories(pteron PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/kernels/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_definitions(pteron PUBLIC
    PT_MAX_RANK=${PTERON_MAX_RANK}
    PT_WITH_MESSAGES=$<BOOL:${PTERON_MESSAGES}>
    PT_WITH_F64=$<BOOL:${PTERON_F64}>
    PT_WITH_HALF=$<BOOL:${PTERON_HALF}>
    PT_WITH_COMPLEX=$<BOOL:${PTERON_COMPLEX}>)
if(NOT MSVC)
    # Kernels read neither errno nor the floating-point flags, and saying so lets more loops vectorize.
    target_compile_options(pteron PRIVATE -Wall -Wextra $<$<BOOL:${PTERON_WERROR}>:-Werror>
        -ffunction-sections -fdata-sections -fno-math-errno -fno-trapping-math)
    target_link_libraries(pteron PUBLIC m)
endif()

if(PTERON_PYTHON)
    add_subdirectory(python/binding)
    # `pteron firmware` copies from these.
    install(DIRECTORY boards kernels runtime DESTINATION pteron/c COMPONENT python)
endif()
