# pteron_add_model(<name> <model.pte> [DATA <weights.ptd>] [SOURCES <file.c>...] [OPTIONS <flag>...])
#
# Makes the library <name>, with the header <name>.h: the optimized model, its operator table and its memory sizes.
# SOURCES define the application's own operators, and OPTIONS go to `pteron firmware`. PTERON_COMMAND is the command.
function(pteron_add_model name model)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" DATA "SOURCES;OPTIONS")
    if(arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "pteron_add_model does not take ${arg_UNPARSED_ARGUMENTS}")
    endif()
    if(NOT PTERON_COMMAND)
        find_program(PTERON_COMMAND pteron REQUIRED DOC "The pteron command of the Python package")
    endif()

    cmake_path(ABSOLUTE_PATH model)
    set(inputs ${model})
    foreach(source IN LISTS arg_SOURCES)
        cmake_path(ABSOLUTE_PATH source)
        list(APPEND inputs ${source})
        list(APPEND arg_OPTIONS --source ${source})
    endforeach()
    if(arg_DATA)
        cmake_path(ABSOLUTE_PATH arg_DATA)
        list(APPEND inputs ${arg_DATA})
        list(APPEND arg_OPTIONS --data ${arg_DATA})
    endif()

    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}_model)
    set(outputs ${folder}/${name}.h ${folder}/${name}.c ${folder}/${name}_data.c)
    add_custom_command(OUTPUT ${outputs}
        COMMAND ${PTERON_COMMAND} firmware ${model} --format model --name ${name} -o ${folder} ${arg_OPTIONS}
        COMMAND ${CMAKE_COMMAND} -E touch ${outputs}
        DEPENDS ${inputs} VERBATIM)
    add_library(${name} STATIC ${outputs} ${arg_SOURCES})
    target_include_directories(${name} PUBLIC ${folder})
    target_link_libraries(${name} PUBLIC pteron::pteron)
endfunction()
