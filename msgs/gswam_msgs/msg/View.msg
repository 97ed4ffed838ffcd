# One camera of a surround rig in one frame. The fields from ground_up on are as in Observation.
# Its arrays are empty if the camera has no new, usable image.

# The part of the camera's topic that tells it from the others, such as front_left.
string name

# The rectified camera at the working size. The stamp is that of its own image.
sensor_msgs/CameraInfo camera

# Its optical frame in the ego's frame, and in the world at its own stamp (metres).
geometry_msgs/Transform ego_from_camera
geometry_msgs/Transform world_from_camera

# How far along its axis a car would be seen (metres).
float64 range_m

geometry_msgs/Vector3 ground_up
float64 camera_height
uint8[] colour
float32[] inverse_depth
uint8[] measured
uint8[] owner
float32[] drift_u
float32[] drift_v
float32[] doubt
