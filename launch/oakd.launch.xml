<?xml version="1.0"?>
<!-- A Luxonis OAK-D under depthai_ros_driver, with stereo.i_left_rect_publish_topic and
     stereo.i_right_rect_publish_topic set, and any dot projector off. -->
<launch>
  <arg name="driver" default="/oak" description="The prefix of the driver's topics."/>
  <arg name="left_image" default="$(var driver)/left/image_rect"/>
  <arg name="right_image" default="$(var driver)/right/image_rect"/>
  <arg name="left_info" default="$(var driver)/left/camera_info"/>
  <arg name="right_info" default="$(var driver)/right/camera_info"/>
  <arg name="driver_file" default="$(find-pkg-share gswam)/config/rectified_driver.yaml"/>

  <include file="$(find-pkg-share gswam)/launch/stereo.launch.xml"/>
</launch>
