<?xml version="1.0"?>
<!-- gswam on a stereo rig, in one process. Every other launch file includes this one and takes its arguments. -->
<launch>
  <arg name="left_image" default="left/image" description="The left camera's images."/>
  <arg name="right_image" default="right/image" description="The right camera's images."/>
  <arg name="left_info" default="left/camera_info" description="The left camera's calibration."/>
  <arg name="right_info" default="right/camera_info" description="The right camera's calibration."/>
  <arg name="depth" default="depth/image" description="Depth registered to the left camera, in place of the right one."/>
  <arg name="odom" default="odom" description="External odometry, which replaces that of the cameras."/>
  <arg name="namespace" default="" description="The namespace of the nodes and their topics."/>
  <arg name="params_file" default="$(find-pkg-share gswam)/config/gswam.yaml" description="The parameter file."/>
  <arg name="driver_file" default="$(var params_file)" description="A second parameter file, which wins over the first."/>
  <arg name="preset" default="realtime" description="realtime or quality."/>
  <arg name="use_sim_time" default="false" description="Take the time from /clock."/>
  <arg name="node" default="all" description="Which to run: all, perception, policy or world."/>
  <arg name="rviz" default="false" description="Also start RViz."/>

  <!-- No name is given, as it would go to all three nodes of the process. -->
  <node pkg="gswam" exec="gswam" args="node $(var node) --preset $(var preset)" namespace="$(var namespace)"
        output="screen" respawn="true" respawn_delay="2">
    <param from="$(var params_file)"/>
    <param from="$(var driver_file)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <remap from="left/image" to="$(var left_image)"/>
    <remap from="right/image" to="$(var right_image)"/>
    <remap from="left/image/compressed" to="$(var left_image)/compressed"/>
    <remap from="right/image/compressed" to="$(var right_image)/compressed"/>
    <remap from="left/camera_info" to="$(var left_info)"/>
    <remap from="right/camera_info" to="$(var right_info)"/>
    <remap from="depth/image" to="$(var depth)"/>
    <remap from="odom" to="$(var odom)"/>
  </node>

  <node if="$(var rviz)" pkg="rviz2" exec="rviz2" args="-d $(find-pkg-share gswam)/config/gswam.rviz" namespace="$(var namespace)">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
  </node>
</launch>
