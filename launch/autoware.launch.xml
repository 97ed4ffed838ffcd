<?xml version="1.0"?>
<!-- gswam as Autoware's source of predicted objects. Turn Autoware's own off: its planners keep only the latest message. -->
<launch>
  <arg name="objects" default="/perception/object_recognition/objects"/>
  <arg name="stack_file" default="$(find-pkg-share gswam)/config/autoware.yaml"/>
  <arg name="rig" default="stereo" description="The launch file for the cameras: stereo, surround, zed, realsense or oakd."/>

  <include file="$(find-pkg-share gswam)/launch/$(var rig).launch.xml"/>
</launch>
