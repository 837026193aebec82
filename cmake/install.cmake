# What find_package(pteron) and pkg-config need. The installed tree can be moved.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/pteron)
install(TARGETS pteron EXPORT pteronTargets)
install(DIRECTORY runtime/include/ kernels/include/ TYPE INCLUDE)
install(EXPORT pteronTargets NAMESPACE pteron:: DESTINATION ${package_dir})
write_basic_package_version_file(pteronConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/pteronConfig.cmake cmake/add_model.cmake ${PROJECT_BINARY_DIR}/pteronConfigVersion.cmake
    DESTINATION ${package_dir})
install(DIRECTORY cmake/model DESTINATION ${package_dir})

file(RELATIVE_PATH pteron_headers_from_libdir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN pteron_definitions " -D" pteron_definition_flags)
configure_file(cmake/pteron.pc.in pteron.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/pteron.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
