# The occupancy grid at later times.

# The stamp of the image that the prediction starts from.
std_msgs/Header header

# Each is stamped with the time that it shows. A cell is 100 for a static obstacle, or else the probability, in percent,
# that an actor covers it. Unknown space is -1, unless that probability is over a half.
nav_msgs/OccupancyGrid[] grids
