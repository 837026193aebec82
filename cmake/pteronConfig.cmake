include(${CMAKE_CURRENT_LIST_DIR}/pteronTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/add_model.cmake)
