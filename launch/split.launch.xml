<?xml version="1.0"?>
<!-- The three nodes as a process each. On several machines, launch this on each and turn off what runs elsewhere. -->
<launch>
  <arg name="perception" default="true" description="Run the perception node here."/>
  <arg name="policy" default="true" description="Run the policy node here."/>
  <arg name="world" default="true" description="Run the world node here."/>

  <group if="$(var perception)">
    <include file="$(find-pkg-share gswam)/launch/stereo.launch.xml">
      <arg name="node" value="perception"/>
      <arg name="rviz" value="false"/>
    </include>
  </group>

  <group if="$(var policy)">
    <include file="$(find-pkg-share gswam)/launch/stereo.launch.xml">
      <arg name="node" value="policy"/>
      <arg name="rviz" value="false"/>
    </include>
  </group>

  <group if="$(var world)">
    <include file="$(find-pkg-share gswam)/launch/stereo.launch.xml">
      <arg name="node" value="world"/>
    </include>
  </group>
</launch>
