# Builds a message package that the wheels lack from the definitions under msgs/.
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
foreach(package ${uses})
  find_package(${package} REQUIRED)
endforeach()

get_filename_component(folder ${CMAKE_CURRENT_LIST_DIR}/../../../msgs/${PROJECT_NAME} ABSOLUTE)
file(GLOB interfaces RELATIVE ${folder} ${folder}/msg/*.msg)
list(TRANSFORM interfaces PREPEND ${folder}:)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${uses})
ament_package()
