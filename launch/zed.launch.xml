<?xml version="1.0"?>
<!-- A Stereolabs ZED under zed_wrapper, with video.publish_left_right set. Start the wrapper with publish_tf:=false,
     unless its odometry is to be the vehicle's: see "Frames and odometry" in docs/ros.md.
     Wrappers from before late 2025 name them left/image_rect_color and left/camera_info: give those as arguments. -->
<launch>
  <arg name="driver" default="/zed/zed_node" description="The prefix of the driver's topics."/>
  <arg name="left_image" default="$(var driver)/left/color/rect/image"/>
  <arg name="right_image" default="$(var driver)/right/color/rect/image"/>
  <arg name="left_info" default="$(var driver)/left/color/rect/camera_info"/>
  <arg name="right_info" default="$(var driver)/right/color/rect/camera_info"/>
  <arg name="driver_file" default="$(find-pkg-share gswam)/config/rectified_driver.yaml"/>

  <include file="$(find-pkg-share gswam)/launch/stereo.launch.xml"/>
</launch>
