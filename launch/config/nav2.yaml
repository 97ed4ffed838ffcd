# Nav2 (Jazzy or Kilted) on gswam alone, with no map: goals are given in odom.
#   ros2 launch nav2_bringup navigation_launch.py params_file:=$(ros2 pkg prefix --share gswam)/config/nav2.yaml
# It is for gswam's default car, at up to 3 m/s. Change both footprints with gswam's own, and the speeds and radii with them.

bt_navigator:
  ros__parameters:
    global_frame: odom
    robot_base_frame: base_link
    odom_topic: /gswam/odometry
    transform_tolerance: 0.5

controller_server:
  ros__parameters:
    controller_frequency: 10.0
    odom_topic: /gswam/odometry
    # The controller stops the vehicle once its costmap has been out of date for this long.
    costmap_update_timeout: 0.3
    progress_checker_plugins: [progress_checker]
    goal_checker_plugins: [goal_checker]
    controller_plugins: [FollowPath]
    progress_checker:
      plugin: nav2_controller::SimpleProgressChecker
      required_movement_radius: 0.5
      movement_time_allowance: 20.0
    goal_checker:
      plugin: nav2_controller::SimpleGoalChecker
      xy_goal_tolerance: 1.0
      yaw_goal_tolerance: 0.5
    FollowPath:
      plugin: nav2_regulated_pure_pursuit_controller::RegulatedPurePursuitController
      desired_linear_vel: 3.0
      lookahead_dist: 6.0
      transform_tolerance: 0.5
      use_collision_detection: true
      max_allowed_time_to_collision_up_to_carrot: 2.0
      use_rotate_to_heading: false
      allow_reversing: false
      regulated_linear_scaling_min_radius: 10.0
      inflation_cost_scaling_factor: 3.0

local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: odom
      robot_base_frame: base_link
      update_frequency: 10.0
      publish_frequency: 2.0
      transform_tolerance: 0.5
      rolling_window: true
      width: 40
      height: 40
      resolution: 0.2
      footprint: "[[3.7, 0.9], [3.7, -0.9], [-1.0, -0.9], [-1.0, 0.9]]"
      track_unknown_space: true
      plugins: [gswam_layer, inflation_layer]
      gswam_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        # gswam has already chosen the heights that matter, and z in odom follows the hills.
        min_obstacle_height: -10000.0
        max_obstacle_height: 10000.0
        observation_sources: obstacles clearing
        # expected_update_rate is a time in seconds. The clouds pause while frames are invalid, and the costmap is then out of date.
        obstacles:
          topic: /gswam/map/obstacles
          data_type: PointCloud2
          sensor_frame: base_link
          marking: true
          clearing: false
          expected_update_rate: 0.5
          obstacle_max_range: 30.0
          min_obstacle_height: -10000.0
          max_obstacle_height: 10000.0
        clearing:
          topic: /gswam/map/clearing
          data_type: PointCloud2
          sensor_frame: base_link
          marking: false
          clearing: true
          expected_update_rate: 0.5
          raytrace_max_range: 30.0
          min_obstacle_height: -10000.0
          max_obstacle_height: 10000.0
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 4.0
        cost_scaling_factor: 3.0
        # The controllers drive into unknown space. This makes it lethal.
        inflate_around_unknown: true

# The planner may route through unknown space, which the cameras then see before the controller will enter it.
global_costmap:
  global_costmap:
    ros__parameters:
      global_frame: odom
      robot_base_frame: base_link
      update_frequency: 2.0
      publish_frequency: 1.0
      transform_tolerance: 0.5
      rolling_window: true
      width: 160
      height: 160
      resolution: 0.2
      footprint: "[[3.7, 0.9], [3.7, -0.9], [-1.0, -0.9], [-1.0, 0.9]]"
      track_unknown_space: true
      plugins: [gswam_layer, inflation_layer]
      gswam_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        min_obstacle_height: -10000.0
        max_obstacle_height: 10000.0
        observation_sources: obstacles clearing
        obstacles:
          topic: /gswam/map/obstacles
          data_type: PointCloud2
          sensor_frame: base_link
          marking: true
          clearing: false
          expected_update_rate: 0.5
          obstacle_max_range: 30.0
          min_obstacle_height: -10000.0
          max_obstacle_height: 10000.0
        clearing:
          topic: /gswam/map/clearing
          data_type: PointCloud2
          sensor_frame: base_link
          marking: false
          clearing: true
          expected_update_rate: 0.5
          raytrace_max_range: 30.0
          min_obstacle_height: -10000.0
          max_obstacle_height: 10000.0
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 4.0
        cost_scaling_factor: 3.0

planner_server:
  ros__parameters:
    expected_planner_frequency: 1.0
    planner_plugins: [GridBased]
    GridBased:
      plugin: nav2_smac_planner::SmacPlannerHybrid
      motion_model_for_search: DUBIN
      minimum_turning_radius: 5.0
      analytic_expansion_max_length: 25.0
      tolerance: 1.0
      allow_unknown: true

smoother_server:
  ros__parameters:
    smoother_plugins: [simple_smoother]
    simple_smoother:
      plugin: nav2_smoother::SimpleSmoother

# Nav2's default behaviour tree does not load without these three.
behavior_server:
  ros__parameters:
    local_frame: odom
    global_frame: odom
    robot_base_frame: base_link
    transform_tolerance: 0.5
    behavior_plugins: [spin, backup, wait]
    spin:
      plugin: nav2_behaviors::Spin
    backup:
      plugin: nav2_behaviors::BackUp
    wait:
      plugin: nav2_behaviors::Wait

velocity_smoother:
  ros__parameters:
    odom_topic: /gswam/odometry
    max_velocity: [3.0, 0.0, 0.6]
    min_velocity: [-1.0, 0.0, -0.6]
    max_accel: [1.5, 0.0, 1.0]
    max_decel: [-5.0, 0.0, -2.0]

collision_monitor:
  ros__parameters:
    base_frame_id: base_link
    odom_frame_id: odom
    cmd_vel_in_topic: cmd_vel_smoothed
    cmd_vel_out_topic: cmd_vel
    transform_tolerance: 0.5
    base_shift_correction: false
    # It stops the vehicle when the cloud is older than this.
    source_timeout: 0.5
    polygons: [approach]
    approach:
      type: polygon
      action_type: approach
      footprint_topic: local_costmap/published_footprint
      time_before_collision: 1.5
      min_points: 1
    observation_sources: [obstacles]
    obstacles:
      type: pointcloud
      topic: /gswam/map/obstacles
      min_height: -10.0
      max_height: 10.0

waypoint_follower:
  ros__parameters:
    global_frame_id: odom
    waypoint_task_executor_plugin: wait_at_waypoint
    wait_at_waypoint:
      plugin: nav2_waypoint_follower::WaitAtWaypoint

# navigation_launch.py always starts this server, and fails unless it has a dock plugin.
docking_server:
  ros__parameters:
    base_frame: base_link
    fixed_frame: odom
    dock_plugins: [dock]
    dock:
      plugin: opennav_docking::SimpleChargingDock
