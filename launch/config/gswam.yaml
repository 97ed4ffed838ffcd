# gswam's settings. This file serves as a ROS 2 parameter file and, for replay, as --config.
# A setting that --preset chooses is commented out while it has its default, so that the file does not override the preset.

/**/gswam_perception:
  ros__parameters:
    # The namespaces or image topics of a live surround rig's cameras; empty takes one rig under left, right and
    # depth.
    camera.cameras: []

    # The image topic within each of those namespaces.
    camera.image_name: "image_raw"

    # Ignore the right camera and depth.
    camera.mono: false

    # Which form of the images to subscribe to. One of any, raw, compressed, video.
    camera.transport: "any"

    # The images are rectified already (image_rect), although camera_info describes the raw ones.
    camera.rectified: false

    # A calibration to use instead of the camera_info topics: one file, or LEFT,RIGHT.
    camera.calibration_file: ""

    # Metres between the cameras; 0 takes them from camera_info, else from TF. From 0 to 10.
    camera.baseline_m: 0.0

    # Metres in one unit of a depth image; 0 is a millimetre for integers and a metre for floats, unless the values
    # rule that out. From 0 to 1.
    camera.depth_unit_m: 0.0

    # Larger images are scaled down to this many pixels; the cameras of a surround rig share 1.65 times as many.
    # From 10000 to 16777216.
    camera.max_pixels: 600000

    # The most seconds between the stamps of a left and a right image that form a pair. From 0 to 1.
    camera.max_skew_s: 0.02

    # The vehicle's TF frame, on which the camera is placed.
    camera.base_frame: "base_link"

    # The folder of models, or none; the default takes those that 'gswam models pull' fetched, if any.
    models.folder: ""

    # Where networks run; auto takes the first of the others that loads. One of auto, tensorrt, cuda, cpu.
    models.provider: "auto"

    # Wait for a slow network at fixed frames, which makes results repeatable; a replay always does.
    models.wait: false

    # The height of a single camera above the ground, in metres, which gives its distances their scale. 0 leaves it
    # unknown. From 0 to 20.
    camera_height_m: 0.0

    # The depth of the nearest thing that stereo must find, in metres. 0 is four baselines, or 1.5 m if that is
    # less. From 0 to 20.
    nearest_m: 0.0

    # The name of the continuous frame that poses are measured in.
    world_frame: "odom"

    # Where the ego's pose comes from: the cameras, the odom topic, or TF from world_frame. auto takes the topic
    # once it speaks, and the cameras until then. One of auto, camera, topic, tf.
    odometry: "auto"

    # Where stereo, drawing and fitting run. auto takes an NVIDIA GPU if it passes a check against the CPU. One of
    # auto, cpu, cuda.
    backend: "auto"

    # QoS of the image subscriptions. best_effort hears every camera but may lose large images; reliable hears
    # nothing from a best-effort camera; auto is best effort unless the camera is reliable. One of auto,
    # best_effort, reliable.
    camera.reliability: "auto"

/**/gswam_policy:
  ros__parameters:
    # How far ahead actions reach, in seconds. They come every 0.1 s. From 0.1 to 10. It may change while the node
    # runs.
    horizon_s: 3.0

    # The frame of actions, objects and markers, such as map, reached through TF. Empty for the frame of the
    # odometry.
    output_frame: ""

    # Correct constant velocity by the policy network. Its shipped weights are for non-commercial use.
    learned: true

    # A file from 'gswam train policy' to use in place of the shipped weights.
    weights: ""

    # Publish the ego's pose on /tf. A frame has one parent, so it never is with external odometry, or while another
    # node publishes that frame. It may change while the node runs.
    publish_tf: true

/**/gswam_world:
  ros__parameters:
    # How many frames ahead to draw. From 1 to 100. It may change while the node runs.
    horizons: [1,3]

    # The most memory that the map's splats may take, in megabytes. The farthest leave first, for the map file if
    # one is being recorded. From 64 to 65536.
    memory_mb: 192

    # The share of each image, where it has most detail, that gets a splat for every pixel. From 0 to 1. The quality
    # preset makes it 1.
    # fine_share: 0.3

    # How many steps of optimisation against the images each frame's new splats get. From 0 to 1000. The quality
    # preset makes it 24.
    # refine_steps: 0

    # How many steps of optimisation against recent keyframes the fused static scene gets at a time. From 0 to 1000.
    # The quality preset makes it 8.
    # scene_steps: 1

    # A saved map to start in. Once its place there is found, the node publishes the transform from map_frame to
    # odometry's frame.
    start_map: ""

    # The name of the frame of start_map.
    map_frame: "map"

    # A file to record the whole map in. Empty for none.
    map_path: ""

    # The folder that the gswam/save_map service writes to.
    save_dir: "."

    # Bend and blur actors by the world model, beyond their rigid actions. Its shipped weights are for
    # non-commercial use. The quality preset makes it true.
    # learned: false

    # A file from 'gswam train world' to use in place of the shipped weights, if learned is true.
    weights: ""

    # How many actors, the largest in the image first, the world model works on. From 1 to 128. The quality preset
    # makes it 32.
    # learned_actors: 4

    # How far from the vehicle the what-if service looks for static obstacles and unseen space (m). From 0.1 to 20.
    # It may change while the node runs.
    clearance_range_m: 3.0

    # The time between the grids of gswam/map/future (s). From 0.1 to 10. It may change while the node runs.
    future_step_s: 0.5

    # A file from 'gswam train policy' by which actors react to a what-if candidate, in place of the shipped
    # weights.
    policy_weights: ""

    # From the origin of the ego's frame to the vehicle's front (m). From 0 to 25. It may change while the node
    # runs.
    footprint.front_m: 3.7

    # From the origin of the ego's frame to the vehicle's rear (m). From 0 to 25. It may change while the node runs.
    footprint.rear_m: 1.0

    # The vehicle's width (m). From 0.01 to 10. It may change while the node runs.
    footprint.width_m: 1.8

    # Side of a cell of the occupancy grid (m). From 0.02 to 2.
    grid.cell_m: 0.2

    # Cells along each side of the grid, which scrolls with the vehicle. At speed it lies farther ahead, and grows
    # to up to twice this. From 16 to 4096.
    grid.cells: 400

    # The farthest that depth is used for the grid (m). Within that, the vehicle's speed and the rig's range decide.
    # From 1 to 200.
    grid.range_m: 120.0

    # A free cell becomes unknown this long after it was last seen (s). Obstacles stay. From 0.1 to 600.
    grid.free_s: 5.0

    # Anything lower than this above the ground can be driven over (m). From 0.02 to 2.
    grid.min_height_m: 0.3

    # Anything higher than this above the ground can be driven under (m). From 0.1 to 10.
    grid.max_height_m: 2.0

    # Ground that lies below a camera's view counts as free where anything taller than this would show (m). 0 leaves
    # it unknown. From 0 to 10.
    grid.blind_height_m: 1.0

    # Where stereo, drawing and fitting run. auto takes an NVIDIA GPU if it passes a check against the CPU. One of
    # auto, cpu, cuda.
    backend: "auto"
