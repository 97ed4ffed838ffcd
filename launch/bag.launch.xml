<?xml version="1.0"?>
<!-- Plays a bag to gswam in simulated time. To score a recording, use `gswam eval`, which drops no frame. -->
<launch>
  <arg name="bag" description="The bag to play."/>
  <arg name="rate" default="1.0" description="The speed of playback."/>

  <include file="$(find-pkg-share gswam)/launch/stereo.launch.xml">
    <arg name="use_sim_time" value="true"/>
  </include>

  <!-- The delay lets the nodes subscribe before the first frame. The launch ends with the bag. -->
  <executable cmd="ros2 bag play $(var bag) --rate $(var rate) --delay 3 --clock" output="screen" on_exit="shutdown"/>
</launch>
