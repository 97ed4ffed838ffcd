package world

import (
	"fmt"
	"slices"
	"sync"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/policy"
	"gswam/core/reaction"
	"gswam/core/world/mapfile"
	"gswam/core/world/occupancy"
	"gswam/core/world/scene"
	"gswam/models/weights"
	"gswam/msgs"
	"gswam/msgs/convert"
)

// Plan is what planners ask about after one frame: the grid and the traffic, in the map's frame. Any goroutine may use it.
type Plan struct {
	*occupancy.Situation
	Ego occupancy.Actor

	header          msgs.Header // of the actions
	invalid         bool
	worldFromOutput geom.Pose
	reactions       func() (*reaction.Model, error)
}

// newPlan returns that of the last of frames, which are in order of time.
func newPlan(m *occupancy.Map, frames []occupancy.Traffic, network func() (*policy.Network, error)) *Plan {
	now := frames[len(frames)-1]
	return &Plan{
		Situation: occupancy.NewSituation(m, now.Actors), Ego: now.Ego, worldFromOutput: geom.Identity(),
		reactions: sync.OnceValues(func() (*reaction.Model, error) {
			loaded, err := network()
			if err != nil {
				return nil, fmt.Errorf("world.policy_weights: %w", err)
			}
			return reaction.New(loaded, frames), nil
		}),
	}
}

// NewPlan returns the plan of a map and traffic that come from elsewhere, such as a simulator's truth. The actors react by the shipped policy.
func NewPlan(m *occupancy.Map, traffic occupancy.Traffic) *Plan {
	return newPlan(m, []occupancy.Traffic{traffic}, func() (*policy.Network, error) { return weights.Policy("") })
}

// Bytes returns the plan as a map file keeps it. That of an invalid frame is empty, as it must answer nothing.
func (p *Plan) Bytes() []byte {
	if p.invalid {
		return nil
	}
	return occupancy.Encode(p.Map, occupancy.Traffic{StampS: p.StampS, Ego: p.Ego, Actors: p.Actors})
}

// SavedPlan returns the plan of a frame of a map file.
func SavedPlan(file *mapfile.Map, frameNumber int, s Planning) (*Plan, error) {
	data, err := file.Planning(frameNumber)
	if err != nil {
		return nil, err
	}
	if len(data) == 0 {
		return nil, fmt.Errorf("frame %d has no grid, as it was invalid or the map is of an older format; choose another frame, or make the map again", frameNumber)
	}
	m, now, err := occupancy.Decode(data)
	frames, all := []occupancy.Traffic{now}, file.Frames()
	for i := slices.IndexFunc(all, func(f mapfile.Frame) bool { return f.Number == frameNumber }) - 1; i >= 0 && err == nil; i-- {
		// An invalid frame may be the start of an epoch, before which nothing is related.
		if data, err = file.Planning(all[i].Number); len(data) == 0 {
			break
		}
		var before occupancy.Traffic
		if _, before, err = occupancy.Decode(data); before.StampS >= frames[0].StampS || now.StampS-before.StampS > reaction.HistoryS {
			break
		}
		frames = slices.Insert(frames, 0, before)
	}
	if err != nil {
		return nil, err
	}
	return newPlan(m, frames, func() (*policy.Network, error) { return weights.Policy(s.PolicyWeights) }), nil
}

// planner is the part of the node that keeps the grid.
type planner struct {
	grid    *occupancy.Grid
	traffic []occupancy.Traffic // of the admitted frames that reactions read
	network func() (*policy.Network, error)
	topics  gridTopics
}

// plan brings what planners ask about up to date with a frame. views has every camera of the rig.
func (n *Node) plan(f *Forecast, views []*scene.Observation, admitted bool) {
	p, stampS, toWorld := &n.planner, views[0].StampS, worldFromOutput(f.Observation, f.Actions)
	if p.grid == nil || views[0].Reset {
		p.grid, p.traffic = occupancy.New(n.settings.Grid), nil
	}
	now := occupancy.Traffic{StampS: stampS, Ego: trafficActor(&f.Actions.Ego, toWorld)}
	frames := slices.DeleteFunc(slices.Clone(p.traffic), func(t occupancy.Traffic) bool { return stampS-t.StampS > reaction.HistoryS })
	if admitted {
		for i := range f.Actions.Actors {
			now.Actors = append(now.Actors, trafficActor(&f.Actions.Actors[i], toWorld))
		}
		p.grid.Add(gridFrame(&f.Observation.Tracks, views, n.settings.Footprint))
		now.Actors = append(now.Actors, p.grid.Map().Strays...)
		p.traffic = append(slices.Clip(frames), now)
	} else {
		now.Actors = coasted(p.traffic, stampS)
		p.grid.Coast(stampS, !n.world.Adrift())
	}
	f.Plan = newPlan(p.grid.Map(), append(slices.Clip(frames), now), p.network)
	f.Plan.header, f.Plan.invalid, f.Plan.worldFromOutput = f.Actions.Header, !f.Actions.Valid, toWorld
	n.offer(f)
	p.topics.publish(f, n.settings.Planning, n.log)
}

// coasted returns the actors of the last admitted frame, carried along their predicted paths to a later stamp.
func coasted(traffic []occupancy.Traffic, stampS float64) (actors []occupancy.Actor) {
	if len(traffic) == 0 {
		return nil
	}
	last := traffic[len(traffic)-1]
	for _, a := range last.Actors {
		actors = append(actors, a.Later(stampS-last.StampS))
	}
	return actors
}

func gridFrame(tracks *msgs.Tracks, views []*scene.Observation, vehicle VehicleSize) occupancy.Frame {
	ego := convert.Pose(tracks.Ego.Pose)
	frame := occupancy.Frame{StampS: views[0].StampS, Footprint: vehicle.Outline().Moved(ego), Velocity: ego.R.Apply(convert.Vector(tracks.Ego.Twist.Linear))}
	for i := range tracks.Actors {
		frame.Actors = append(frame.Actors, trafficActor(&tracks.Actors[i], geom.Identity()))
	}
	for _, o := range views {
		view := occupancy.View{Camera: o.Camera, WorldFromCamera: o.WorldFromCamera, Ground: o.Ground}
		if o.Colour != nil {
			view.Colour, view.InverseDepth, view.Measured, view.InstanceID = o.Colour.Pix, o.InverseDepth, o.Measured, o.InstanceID
		}
		if tracks.Valid { // An epoch's first frame shows obstacles, but cannot vouch for free space.
			view.RangeM = o.RangeM
		}
		frame.Views = append(frame.Views, view)
	}
	return frame
}

// trafficActor returns an actor of a message in the map's frame.
func trafficActor(a *msgs.Actor, worldFromOutput geom.Pose) occupancy.Actor {
	state := convert.TurnedCovariance(a.Covariance, worldFromOutput.R)
	track := occupancy.Track{
		ID: a.ID, Class: actor.Class(a.Classification), Moving: a.Moving, SizeM: convert.Vector(a.Size), Existence: convert.Existence(a),
		Twist: convert.Twist(a.Twist), StateCovariance: state,
	}
	path := make(occupancy.Path, 0, 1+len(a.Actions))
	for i, w := range convert.Trajectory(a) {
		spread := occupancy.Covariance{XX: state[0], XY: state[1], YY: state[5]}
		if i > 0 {
			c := &a.Actions[i-1].Covariance
			spread = occupancy.Covariance{XX: c[0], XY: c[1], YY: c[7]}.Turned(worldFromOutput.R)
		}
		path = append(path, occupancy.Waypoint{TimeS: w.TimeS, Place: occupancy.PlaceOf(worldFromOutput.Mul(w.Pose)), Covariance: spread})
	}
	return occupancy.Actor{Track: track, Path: path}
}
