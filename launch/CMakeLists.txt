# The ament package lives here and not at the root, where it would hide gswam_msgs from colcon.
cmake_minimum_required(VERSION 3.16)
project(gswam C CXX)

find_package(ament_cmake REQUIRED)
find_package(rcl REQUIRED)
include(find_go.cmake)

# Sets result to target and everything that it links, at any depth.
function(linked_targets target result)
  if(TARGET ${target} AND NOT target IN_LIST ${result})
    list(APPEND ${result} ${target})
    get_target_property(links ${target} INTERFACE_LINK_LIBRARIES)
    foreach(link ${links})
      linked_targets(${link} ${result})
    endforeach()
    set(${result} ${${result}} PARENT_SCOPE)
  endif()
endfunction()

# cgo knows nothing of CMake's targets, so spell out where their headers and libraries are.
linked_targets(rcl::rcl targets)
foreach(target ${targets})
  get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
  if(folders)
    list(TRANSFORM folders PREPEND -I)
    list(APPEND cflags ${folders})
  endif()
endforeach()
foreach(package rcl rcl_yaml_param_parser rcutils rmw)
  get_filename_component(folder ${${package}_DIR}/../../../lib ABSOLUTE)
  list(APPEND ldflags -L${folder})
endforeach()
list(REMOVE_DUPLICATES cflags)
list(REMOVE_DUPLICATES ldflags)
list(JOIN cflags "' '" cflags)
list(JOIN ldflags "' '" ldflags)

# A file, so that vet and lint can be given the same environment.
file(WRITE ${PROJECT_BINARY_DIR}/go.env "CGO_ENABLED=1\nCGO_CFLAGS=-O2 '${cflags}'\nCGO_LDFLAGS='${ldflags}' ${CMAKE_EXE_LINKER_FLAGS}\nGOFLAGS=-tags=ros\n")
file(STRINGS ${PROJECT_BINARY_DIR}/go.env environment)

add_custom_target(binary ALL
  COMMAND ${CMAKE_COMMAND} -E env ${environment} ${GO} build -o ${PROJECT_BINARY_DIR}/gswam ./cmd/gswam
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/..
  VERBATIM)

file(GLOB launch_files CONFIGURE_DEPENDS *.launch.xml)
install(PROGRAMS ${PROJECT_BINARY_DIR}/gswam example_planner.py DESTINATION lib/${PROJECT_NAME})
install(FILES ${launch_files} DESTINATION share/${PROJECT_NAME}/launch)
install(DIRECTORY config DESTINATION share/${PROJECT_NAME})
ament_package()
