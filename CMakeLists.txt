cmake_minimum_required(VERSION 3.20)
project(pteron VERSION 0.1.0 LANGUAGES C)

option(PTERON_PYTHON "Build the Python extension" OFF)
option(PTERON_WERROR "Treat warnings as errors" OFF)
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" pteron_is_top_level)
option(PTERON_INSTALL "Install the C library" ${pteron_is_top_level})
option(PTERON_MESSAGES "Keep the text of errors" ON)
option(PTERON_F64 "Arithmetic in float64" ON)
option(PTERON_HALF "Arithmetic in float16 and bfloat16" ON)
option(PTERON_COMPLEX "Arithmetic in complex numbers" ON)
option(PTERON_INTEGER_GEMM "Integers in aten:: matrix products and convolutions" ON)
option(PTERON_FUSED_ACTIVATIONS "GELU, SiLU and the like inside fused layers" ON)
if(PTERON_PYTHON)
    set(PTERON_MAX_RANK 16)
    set(CMAKE_POSITION_INDEPENDENT_CODE ON)
else()
    set(PTERON_MAX_RANK 8 CACHE STRING "The most dimensions of a tensor, up to 16")
endif()
if(NOT CMAKE_BUILD_TYPE AND pteron_is_top_level)
    set(CMAKE_BUILD_TYPE Release)
endif()

include(GNUInstallDirs)

file(GLOB_RECURSE pteron_sources CONFIGURE_DEPENDS runtime/*.c kernels/*.c)
add_library(pteron STATIC ${pteron_sources})
add_library(pteron::pteron ALIAS pteron)
# A project that has only C++ knows no feature of C.
target_compile_features(pteron PUBLIC $<$<BOOL:$<C_COMPILER_ID>>:c_std_11>)
set_target_properties(pteron PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF)
target_include_directories(pteron PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/kernels/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set(pteron_definitions PT_MAX_RANK=${PTERON_MAX_RANK})
foreach(feature MESSAGES F64 HALF COMPLEX INTEGER_GEMM FUSED_ACTIVATIONS)
    if(NOT PTERON_${feature})
        list(APPEND pteron_definitions PT_WITH_${feature}=0)
    endif()
endforeach()
target_compile_definitions(pteron PUBLIC ${pteron_definitions})
if(NOT MSVC)
    # The project around us may use -Ofast or -ffast-math, which the kernels refuse.
    if(NOT pteron_is_top_level)
        target_compile_options(pteron PRIVATE -fno-fast-math)
    endif()
    # Kernels read neither errno nor the floating-point flags, and saying so lets more loops vectorize.
    target_compile_options(pteron PRIVATE -Wall -Wextra $<$<BOOL:${PTERON_WERROR}>:-Werror>
        -ffunction-sections -fdata-sections -fno-math-errno -fno-trapping-math)
    target_link_libraries(pteron PUBLIC m)
    # The inner loops are built for speed in every configuration.
    file(GLOB_RECURSE pteron_inner_loops kernels/micro/*.c)
    set_property(SOURCE ${pteron_inner_loops} PROPERTY COMPILE_OPTIONS
        $<$<OR:$<CONFIG:>,$<CONFIG:Debug,MinSizeRel>>:-O2>)
    # When Clang 19 vectorizes a comparison for Helium, it gets NaN wrong. The micro-kernels allow for that.
    if(CMAKE_C_COMPILER_ID MATCHES Clang AND CMAKE_SYSTEM_NAME STREQUAL Generic)
        list(FILTER pteron_sources INCLUDE REGEX /kernels/portable/)
        set_property(SOURCE ${pteron_sources} PROPERTY COMPILE_OPTIONS -fno-vectorize -fno-slp-vectorize)
    endif()
    # Only the linker can drop the operators that no table names.
    target_link_options(pteron INTERFACE LINKER:$<IF:$<PLATFORM_ID:Darwin>,-dead_strip,--gc-sections>)
endif()

include(cmake/add_model.cmake)
if(PTERON_INSTALL)
    include(cmake/install.cmake)
endif()

if(PTERON_PYTHON)
    add_subdirectory(python/binding)
    # `pteron firmware` copies from these.
    install(DIRECTORY boards kernels runtime DESTINATION pteron/c COMPONENT python)
endif()
