# The library that pteron_add_model makes, from that function's variables. In a project that has only C++ it gets a
# directory of its own, since a function cannot enable a language.
if(NOT CMAKE_C_COMPILER_LOADED)
    enable_language(C)
endif()

set(outputs ${folder}/${name}.h ${folder}/${name}.c ${folder}/${name}_data.c)
add_custom_command(OUTPUT ${outputs}
    COMMAND ${PTERON_COMMAND} firmware ${model} --format model --name ${name} -o ${folder} ${arg_OPTIONS}
    COMMAND ${CMAKE_COMMAND} -E touch ${outputs}
    DEPENDS ${inputs} WORKING_DIRECTORY ${caller_folder} VERBATIM)
add_library(${name} STATIC ${outputs} ${sources})
target_include_directories(${name} PUBLIC ${folder})
target_link_libraries(${name} PUBLIC pteron::pteron)
