# How near the vehicle's outline comes to things, on the ground plane (metres). Zero is contact.

# The outline enters space that no camera frame has shown.
uint8 UNKNOWN=0
# The outline stays in space seen to be empty.
uint8 FREE=1
# The outline touches an actor or the static map.
uint8 COLLISION=2

# Seconds after the request's stamp.
float64 dt

# One of the constants above.
uint8 state

# To the box of the nearest actor, whose id follows; infinite and 0 if there is none.
float64 to_actors
uint32 nearest_actor

# To the nearest static obstacle, and to the nearest space never seen, which may hide a nearer one.
# Both stop at the node's clearance range.
float64 to_static
float64 to_unknown
