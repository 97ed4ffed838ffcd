# One camera frame with its geometry: what the world node adds to the map.
# Each array runs over the image by rows, without padding.

# Poses at the image's stamp.
Tracks tracks

# The rectified left camera at the working size.
sensor_msgs/CameraInfo camera

# The ground near the vehicle: its upward unit normal in the camera's optical frame, and the camera's height above it (metres).
geometry_msgs/Vector3 ground_up
float64 camera_height

# Red, green and blue, three bytes a pixel.
uint8[] colour

# One over the depth along the optical axis (1/m). Positive everywhere: gaps are filled from the far side.
float32[] inverse_depth

# 1 where the depth was measured in this frame, 0 where it was filled in.
uint8[] measured

# The instance id of what is fixed to the camera: the vehicle's own body, or dirt on the lens.
uint8 EGO_BODY=255

# The instance id: zero for the static scene, EGO_BODY, or else one more than the actor's index in tracks.actors.
uint8[] owner

# Residual flow: image motion that neither the camera's nor the actor's rigid motion explains
# (pixels a second), rightwards and downwards.
float32[] drift_u
float32[] drift_v

# Flow sigma: the standard deviation of each pixel's whole motion (pixels a second).
float32[] doubt

# The fields above are those of the reference camera, which has this name in a surround rig.
# Its arrays are empty if it has no usable image while another camera has one.
string name

# Every other camera of a surround rig, always in the same order.
View[] other_views
