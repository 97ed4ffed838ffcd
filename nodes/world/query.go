package world

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gswam/core/geom"
	"gswam/core/world/occupancy"
	"gswam/msgs"
	"gswam/msgs/convert"
)

// Limits of a what-if request, which keep its answer within a few seconds.
const (
	mostActions    = 1000
	mostFrames     = 10
	mostCorners    = 64
	longestS       = 15
	shortestStepS  = 0.001
	longestTravelM = 1000
	largestRadiusM = 30
	farthestM      = 1e8
)

// query is what the two kinds of request share, in the map's terms: poses in its frame, and times from its stamp.
type query struct {
	occupancy.Query
	plan    *Plan
	offsetS float64 // the request's stamp
	// proposed holds the trajectories of the actors that the request moves, by id.
	proposed map[uint32]geom.Trajectory
}

func (p *Plan) query(header msgs.Header, footprint msgs.Polygon, actors []msgs.Actor, s Planning) (*query, error) {
	outline, err := outlineOf(footprint, s.Footprint)
	if err != nil {
		return nil, err
	}
	q := &query{plan: p, offsetS: header.Stamp.Sub(p.header.Stamp).Seconds(), proposed: map[uint32]geom.Trajectory{}}
	q.Query = occupancy.Query{Body: occupancy.NewBody(outline, p.CellM), Actors: slices.Clone(p.Actors), RangeM: s.ClearanceRangeM}
	for i := range actors {
		id := actors[i].ID
		at := slices.IndexFunc(q.Actors, func(a occupancy.Actor) bool { return a.ID == id })
		if at < 0 {
			return nil, fmt.Errorf("actor %d is not being tracked", id)
		}
		a := &q.Actors[at]
		if q.proposed[id], err = q.trajectory(&actors[i], a.SizeM.Norm()/2); err != nil {
			return nil, fmt.Errorf("actor %d: %w", id, err)
		}
		// It starts where the map holds it, and goes just as proposed.
		start := p.Actors[at].Path[0]
		a.Moving, a.Path = true, occupancy.Path{start}
		for _, w := range later(subdivided(q.proposed[id])) {
			a.Path = append(a.Path, occupancy.Waypoint{TimeS: w.TimeS, Place: occupancy.PlaceOf(w.Pose), Covariance: start.Covariance})
		}
	}
	return q, nil
}

// reactingTo returns the query with the actors reacting to a candidate, but for those that the request moves itself.
func (q *query) reactingTo(candidate []occupancy.Place) (occupancy.Query, error) {
	model, err := q.plan.reactions()
	if err != nil {
		return q.Query, err
	}
	ego := make(occupancy.Path, len(candidate))
	for i, place := range candidate {
		ego[i] = occupancy.Waypoint{TimeS: q.TimesS[i], Place: place}
	}
	reacting := q.Query
	reacting.Actors = model.Actors(ego)
	for i, a := range q.Actors {
		if q.proposed[a.ID] != nil {
			reacting.Actors[i] = a
		}
	}
	return reacting, nil
}

// trajectory returns what an actor's pose and actions propose for a body that reaches radiusM from its origin.
func (q *query) trajectory(actor *msgs.Actor, radiusM float64) (geom.Trajectory, error) {
	trajectory, travelM := convert.Trajectory(actor), 0.0
	timesS := make([]float64, len(actor.Actions))
	for i := range timesS {
		timesS[i] = actor.Actions[i].Dt
	}
	if err := checkTimes(timesS, "action"); err != nil {
		return nil, err
	}
	for i, w := range trajectory {
		pose, err := q.inWorld(w.Pose)
		if err != nil {
			return nil, err
		}
		if trajectory[i] = (geom.Waypoint{TimeS: q.offsetS + w.TimeS, Pose: pose}); i > 0 {
			move := trajectory[i-1].Pose.Inverse().Mul(pose).Log()
			travelM += move.Linear.Norm() + move.Angular.Norm()*radiusM
		}
	}
	return trajectory, checkTravel(travelM)
}

func (q *query) inWorld(pose geom.Pose) (geom.Pose, error) {
	if finite := pose.Apply(geom.V(1, 1, 1)).Norm() < farthestM; !finite {
		return pose, errors.New("a pose or transform is not finite")
	}
	pose.R = pose.R.Unit()
	return q.plan.worldFromOutput.Mul(pose), nil
}

// checkTimes checks those of a trajectory's steps, which errors call by a noun.
func checkTimes(timesS []float64, noun string) error {
	if len(timesS) == 0 || len(timesS) > mostActions {
		return fmt.Errorf("it has %d %ss, and needs from 1 to %d", len(timesS), noun, mostActions)
	}
	previousS := 0.0
	for i, timeS := range timesS {
		if inOrder := timeS >= previousS+shortestStepS && timeS <= longestS; !inOrder {
			return fmt.Errorf("%s %d has dt %v: each must be at least %v s after the last, or after 0, and at most %d s", noun, i, timeS, shortestStepS, longestS)
		}
		previousS = timeS
	}
	return nil
}

func checkTravel(travelM float64) error {
	switch {
	case math.IsNaN(travelM) || math.IsInf(travelM, 0):
		return errors.New("a pose is not finite")
	case travelM > longestTravelM:
		return fmt.Errorf("the trajectory is %.0f m long, over the limit of %d", travelM, longestTravelM)
	}
	return nil
}

// subdivided adds waypoints to a trajectory until straight lines between them follow its screws to within a centimetre.
func subdivided(trajectory geom.Trajectory) geom.Trajectory {
	const toleranceM = 0.01
	fine := trajectory[:1:1]
	for i, to := range trajectory[1:] {
		from := trajectory[i]
		move := from.Pose.Inverse().Mul(to.Pose).Log()
		steps := math.Ceil(math.Sqrt(move.Linear.Norm() * move.Angular.Norm() / (8 * toleranceM)))
		for n := 1.0; n < steps; n++ {
			fine = append(fine, geom.Waypoint{TimeS: from.TimeS + (to.TimeS-from.TimeS)*n/steps, Pose: from.Pose.Mul(move.Scale(n / steps).Exp())})
		}
		fine = append(fine, to)
	}
	return fine
}

// later returns the waypoints after the map's stamp, carrying the trajectory on if it ends before.
func later(trajectory geom.Trajectory) geom.Trajectory {
	if at := slices.IndexFunc(trajectory, func(w geom.Waypoint) bool { return w.TimeS > 0 }); at >= 0 {
		return trajectory[at:]
	}
	return geom.Trajectory{{TimeS: 1, Pose: trajectory.At(1)}}
}

func outlineOf(given msgs.Polygon, vehicle VehicleSize) (outline occupancy.Polygon, err error) {
	if len(given.Points) == 0 {
		return vehicle.Outline(), nil
	}
	for _, corner := range given.Points {
		outline = append(outline, geom.V(float64(corner.X), float64(corner.Y), 0))
	}
	if near := outline.RadiusM() <= largestRadiusM; !near || len(outline) < 3 || len(outline) > mostCorners {
		return nil, fmt.Errorf("the footprint needs from 3 to %d corners, within %d m of the ego's origin", mostCorners, largestRadiusM)
	}
	return outline, nil
}

var clearanceStates = map[occupancy.State]uint8{
	occupancy.Unknown: msgs.ClearanceUnknown, occupancy.Free: msgs.ClearanceFree, occupancy.Occupied: msgs.ClearanceCollision,
}
