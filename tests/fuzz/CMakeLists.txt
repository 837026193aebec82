# The library under AddressSanitizer and UBSan, with the fuzz target. .ci/instrument builds it, with Clang.
cmake_minimum_required(VERSION 3.20)
project(pteron_fuzz LANGUAGES C)

option(COVERAGE "Count the lines that run, in place of the sanitizers" OFF)
if(COVERAGE)
    add_compile_options(-O1 -fprofile-instr-generate -fcoverage-mapping "SHELL:-mllvm -runtime-counter-relocation")
    add_link_options(-fprofile-instr-generate)
else()
    add_compile_options(-O1 -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all
        -fsanitize-coverage=inline-8bit-counters,pc-table)
endif()
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
add_subdirectory(${root} library)

# With a check at each access, these tiles take longer to inline and unroll than all the rest together.
file(GLOB tiles ${root}kernels/micro/avx*/gemm.c ${root}kernels/micro/avx*/region.c)
set_source_files_properties(${tiles} TARGET_DIRECTORY pteron PROPERTIES COMPILE_OPTIONS "-O0;-Dalways_inline=")

add_executable(fuzz delegate.c edit.c mutate.c target.c train.c)
target_link_libraries(fuzz PRIVATE pteron::pteron)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer,address,undefined)
