<?xml version="1.0"?>
<package format="3">
  <name>gswam</name>
  <version>0.1.0</version>
  <description>Predicts where every actor will be, and what the camera will see, from a vehicle's cameras.</description>
  <maintainer email="gswam@example.invalid">The gswam authors</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <depend>rcl</depend>
  <depend>rcl_yaml_param_parser</depend>
  <depend>rcutils</depend>
  <depend>rmw</depend>

  <!-- Loaded by name at run time, as are autoware_perception_msgs and vision_msgs if they are there. -->
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>gswam_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <exec_depend>launch_xml</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>

  <!-- For bag.launch.xml, rviz:=true and the quick start. A vehicle can do without: see docs/ros.md. -->
  <exec_depend>ros2bag</exec_depend>
  <exec_depend>rosbag2_storage_mcap</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>tf2_ros</exec_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
