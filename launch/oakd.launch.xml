<?xml version="1.0"?>
<!-- A Luxonis OAK-D under depthai_ros_driver, with stereo.i_left_rect_publish_topic and
     stereo.i_right_rect_publish_topic set, and any dot projector off.
     Some versions of the driver publish the rectified pair as image_raw: for those, add image:=image_raw. -->
<launch>
  <arg name="driver" default="/oak" description="The prefix of the driver's topics."/>
  <arg name="image" default="image_rect" description="The name of each camera's rectified images."/>
  <arg name="left_image" default="$(var driver)/left/$(var image)"/>
  <arg name="right_image" default="$(var driver)/right/$(var image)"/>
  <arg name="left_info" default="$(var driver)/left/camera_info"/>
  <arg name="right_info" default="$(var driver)/right/camera_info"/>
  <arg name="driver_file" default="$(find-pkg-share gswam)/config/rectified_driver.yaml"/>

  <include file="$(find-pkg-share gswam)/launch/stereo.launch.xml"/>
</launch>
