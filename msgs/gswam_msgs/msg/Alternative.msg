# One of the distinct ways that an actor may go.

# The probability that this is the nearest alternative to what happens. An actor's weights sum to one.
float64 weight

# The future poses in the actor's present frame, one for each of Actor.actions and at its dt.
geometry_msgs/Transform[] transforms
