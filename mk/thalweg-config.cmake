# For find_package(thalweg), which gives the target thalweg::thalweg.

if(NOT TARGET thalweg::thalweg)
  get_filename_component(_thalweg_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(thalweg::thalweg SHARED IMPORTED)
  set_target_properties(thalweg::thalweg PROPERTIES
    IMPORTED_LOCATION "${_thalweg_prefix}/lib/libthalweg.so"
    INTERFACE_INCLUDE_DIRECTORIES "${_thalweg_prefix}/include")
  unset(_thalweg_prefix)
endif()
