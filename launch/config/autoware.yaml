# Autoware's planners take object poses as they come, in map, and its localisation owns base_link.
/**/gswam_perception:
  ros__parameters:
    odometry: tf
    world_frame: map

/**/gswam_policy:
  ros__parameters:
    output_frame: ""
    publish_tf: false
