# One actor's SE(3) move from the header's stamp to a later time.

# Seconds after the stamp.
float64 dt

# The future pose in the actor's present frame (x forward, y left, z up; metres).
# The future pose in the header's frame is Actor.pose * transform.
geometry_msgs/Transform transform

# Covariance of the future pose along the axes of the header's frame, by rows:
# x, y, z in metres, then rotation about x, y, z in radians.
float64[36] covariance
