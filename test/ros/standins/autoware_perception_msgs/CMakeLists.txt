cmake_minimum_required(VERSION 3.16)
project(autoware_perception_msgs)
set(uses builtin_interfaces std_msgs geometry_msgs unique_identifier_msgs)
include(../standin.cmake)
