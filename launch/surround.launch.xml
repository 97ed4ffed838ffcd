<?xml version="1.0"?>
<!-- gswam on any number of cameras. TF must place each on base_link; their geometry says which two are a stereo pair.
     ros2 launch gswam surround.launch.xml cameras:=/camera/front,/camera/left,/camera/right,/camera/back -->
<launch>
  <arg name="cameras" description="The cameras' namespaces or image topics, with commas between."/>
  <arg name="image" default="image_raw" description="The image topic within each namespace. One with rect in its name is not rectified again."/>
  <arg name="driver_file" default="$(find-pkg-share gswam)/config/surround.yaml"/>

  <include file="$(find-pkg-share gswam)/launch/stereo.launch.xml"/>
</launch>
