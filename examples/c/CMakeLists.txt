cmake_minimum_required(VERSION 3.20)
project(classify LANGUAGES C)

# add_subdirectory or FetchContent of Pteron's sources serves as well.
if(NOT TARGET pteron::pteron)
    find_package(pteron REQUIRED)
endif()

pteron_add_model(digits ../../python/pteron/demo/digits.pte OPTIONS --target host)
add_executable(classify classify.c)
target_link_libraries(classify PRIVATE digits)
