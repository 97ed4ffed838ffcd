# All that the occupancy grid knows of each cell. It holds the static world, without what moves.
# The arrays run by rows of increasing y, as in nav_msgs/OccupancyGrid.

std_msgs/Header header
nav_msgs/MapMetaData info

# The probability of being occupied, in percent; -1 where nothing is known. Under 41 is free, and from 73 occupied.
int8[] probability

# Tenths of a second since the cell was last measured. 255 is that or longer, or never.
uint8[] age

# An obstacle with open space beneath it, such as a boom or a trailer.
uint8 OVERHANG=1
# A step in the ground that is low enough to drive over.
uint8 KERB=2
# Free ground that no camera sees: under the vehicle, or in the blind strip around it.
uint8 INFERRED=4

# A sum of the constants above.
uint8[] marks

# From the cell's centre to that of the nearest occupied cell (metres). At least the grid's side if there is none.
float32[] distance
