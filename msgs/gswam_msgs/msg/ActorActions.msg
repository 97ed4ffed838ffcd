# Where every actor, and the vehicle itself, will be.

# The stamp of the image that the prediction starts from, and the frame of every pose: metric, z up.
std_msgs/Header header

# False for the first frame after a start, and while odometry is lost; do not plan on such a message.
bool valid

Actor ego

# The left camera's optical frame (x right, y down, z forward) in the ego's frame (metres).
geometry_msgs/Transform ego_from_camera

Actor[] actors
