package convert

import (
	"gswam/core/geom"
	"gswam/msgs"
)

// Course returns where actor's pose and actions take it, in seconds from its message's stamp.
func Course(actor *msgs.Actor) geom.Course {
	present := Pose(actor.Pose)
	course := append(make(geom.Course, 0, 1+len(actor.Actions)), geom.Waypoint{Pose: present})
	for i := range actor.Actions {
		action := &actor.Actions[i]
		course = append(course, geom.Waypoint{TimeS: action.Dt, Pose: present.Mul(Transform(action.Transform))})
	}
	return course
}
