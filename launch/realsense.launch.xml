<?xml version="1.0"?>
<!-- The infrared pair of a RealSense D400 under realsense2_camera. Start the driver with enable_infra1:=true
     enable_infra2:=true, and turn its emitter off: the dots travel with the camera and hide its motion. -->
<launch>
  <arg name="driver" default="/camera/camera" description="The prefix of the driver's topics."/>
  <arg name="left_image" default="$(var driver)/infra1/image_rect_raw"/>
  <arg name="right_image" default="$(var driver)/infra2/image_rect_raw"/>
  <arg name="left_info" default="$(var driver)/infra1/camera_info"/>
  <arg name="right_info" default="$(var driver)/infra2/camera_info"/>
  <arg name="driver_file" default="$(find-pkg-share gswam)/config/rectified_driver.yaml"/>

  <include file="$(find-pkg-share gswam)/launch/stereo.launch.xml"/>
</launch>
