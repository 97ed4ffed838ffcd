<?xml version="1.0"?>
<!-- gswam on a stereo rig, in one process. Every other launch file includes this one and takes its arguments. -->
<launch>
  <arg name="left_image" default="left/image" description="The left camera's images."/>
  <arg name="right_image" default="right/image" description="The right camera's images."/>
  <arg name="left_info" default="left/camera_info" description="The left camera's calibration."/>
  <arg name="right_info" default="right/camera_info" description="The right camera's calibration."/>
  <arg name="depth" default="depth/image" description="Depth registered to the left camera, in place of the right one."/>
  <arg name="depth_info" default="depth/camera_info" description="The depth camera's calibration, if its depth is not registered."/>
  <arg name="odom" default="odom" description="External odometry, which replaces that of the cameras."/>
  <arg name="objects" default="gswam/objects" description="Where Autoware's predicted objects go."/>
  <arg name="namespace" default="" description="The namespace of the nodes and their topics."/>
  <arg name="params_file" default="$(find-pkg-share gswam)/config/gswam.yaml" description="The parameter file."/>
  <arg name="driver_file" default="$(find-pkg-share gswam)/config/nothing.yaml" description="A parameter file for the camera, which wins over the first."/>
  <arg name="stack_file" default="$(find-pkg-share gswam)/config/nothing.yaml" description="One for the planning stack, which wins over both."/>
  <arg name="preset" default="realtime" description="realtime or quality."/>
  <arg name="use_sim_time" default="false" description="Take the time from /clock."/>
  <arg name="node" default="all" description="Which to run: all, perception, policy or world."/>
  <arg name="rviz" default="false" description="Also start RViz."/>

  <!-- No name is given, as it would go to all three nodes of the process. Launch passes over a missing parameter file and
       respawns after any exit, so gswam reads params_file and restarts itself: a mistake then ends the launch, and a crash does not. -->
  <node pkg="gswam" exec="gswam" namespace="$(var namespace)" output="screen" on_exit="shutdown"
        args="node $(var node) --respawn --preset $(var preset) --ros-args --params-file $(var params_file) --">
    <param from="$(var driver_file)" allow_substs="true"/>
    <param from="$(var stack_file)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <remap from="left/image" to="$(var left_image)"/>
    <remap from="right/image" to="$(var right_image)"/>
    <remap from="left/image/compressed" to="$(var left_image)/compressed"/>
    <remap from="right/image/compressed" to="$(var right_image)/compressed"/>
    <remap from="left/image/ffmpeg" to="$(var left_image)/ffmpeg"/>
    <remap from="right/image/ffmpeg" to="$(var right_image)/ffmpeg"/>
    <remap from="left/image/foxglove" to="$(var left_image)/foxglove"/>
    <remap from="right/image/foxglove" to="$(var right_image)/foxglove"/>
    <remap from="left/camera_info" to="$(var left_info)"/>
    <remap from="right/camera_info" to="$(var right_info)"/>
    <remap from="depth/image" to="$(var depth)"/>
    <remap from="depth/image/compressedDepth" to="$(var depth)/compressedDepth"/>
    <remap from="depth/camera_info" to="$(var depth_info)"/>
    <remap from="odom" to="$(var odom)"/>
    <remap from="gswam/objects" to="$(var objects)"/>
  </node>

  <node if="$(var rviz)" pkg="rviz2" exec="rviz2" args="-d $(find-pkg-share gswam)/config/gswam.rviz" namespace="$(var namespace)">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
  </node>
</launch>
