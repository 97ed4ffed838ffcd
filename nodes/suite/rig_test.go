package suite_test

import (
	"errors"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/nodes/bus"
	"gswam/nodes/perception"
	"gswam/nodes/policy"
	"gswam/nodes/suite"
	"gswam/nodes/world"
	"gswam/offline/street"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

var (
	town = street.New(street.Options{Seed: 1, Width: 496, Height: 150, Actors: 1})
	// drive holds the frames that all tests share.
	drive = sync.OnceValue(func() (frames []street.Frame) {
		for n := range 14 {
			frames = append(frames, town.Frame(n))
		}
		return frames
	})
	baseFromCamera = geom.Translation(geom.V(1, 0, 1.6)).Mul(geom.BodyFromOptical())
)

// rig is the three nodes in lockstep, with a camera before them and a listener after.
type rig struct {
	*bus.Network
	source     *bus.Local
	perception *perception.Node
	policy     *policy.Node
	world      *world.Node
	worldBus   simulated
	start      msgs.Time     // of frame 0
	skipped    time.Duration // by the world node's clock, over the wall's
	actions    []*msgs.ActorActions
	tracks     []*msgs.Tracks
}

// simulated is a node whose clock can be put forward.
type simulated struct {
	*bus.Local
	skipped *time.Duration
}

func (s simulated) Now() msgs.Time { return s.Local.Now().Add(*s.skipped) }

func newRig(t *testing.T, change func(*suite.Settings)) *rig {
	s, log := suite.DefaultSettings(), slog.New(slog.DiscardHandler)
	s.World.SaveDir = t.TempDir()
	change(&s)
	r := &rig{Network: bus.NewNetwork(bus.Lockstep), start: msgs.Time{Sec: 1000}}
	t.Cleanup(r.Close)
	r.source = r.Node()
	r.perception, r.policy = must(perception.New(r.Node(), s.Perception, log)), must(policy.New(r.Node(), s.Policy, log))
	r.worldBus = simulated{r.Node(), &r.skipped}
	r.world = must(world.New(r.worldBus, s.World, world.Hooks{}, log))
	check(errors.Join(r.world.Serve(r.worldBus),
		bus.On(r.Node(), "gswam/actions", func(m *msgs.ActorActions) { r.actions = append(r.actions, m) }),
		bus.On(r.Node(), "gswam/tracks", func(m *msgs.Tracks) { r.tracks = append(r.tracks, m) })))
	r.transform("/tf_static", "base_link", "left", 0, baseFromCamera)
	return r
}

func (r *rig) publish(topic string, message msgs.Message) {
	check(must(r.source.Advertise(topic, message)).Publish(message))
	r.Drain()
}

func (r *rig) header(frameID string, frame float64) msgs.Header {
	return msgs.Header{Stamp: r.start.Add(time.Duration(frame * float64(100*time.Millisecond))), FrameID: frameID}
}

func (r *rig) transform(topic, parent, child string, frame float64, pose geom.Pose) {
	r.publish(topic, &msgs.TFMessage{Transforms: []msgs.TransformStamped{{Header: r.header(parent, frame), ChildFrameID: child, Transform: convert.TransformMsg(pose)}}})
}

func (r *rig) pair(n int, left, right *img.RGB) {
	for side, name := range []string{"left", "right"} {
		header := r.header(name, float64(n))
		info := convert.CameraMsg(header, town.Rig().Camera)
		info.P[3] = -float64(side) * town.Rig().FocalBaseline()
		r.publish(name+"/camera_info", &info)
		r.publish(name+"/image", convert.ImageMsg(header, []*img.RGB{left, right}[side]))
	}
}

// play shows the frames from first up to end, and returns the last actions so far.
func (r *rig) play(first, end int) *msgs.ActorActions {
	for n := first; n < end; n++ {
		r.pair(n, drive()[n].Left, drive()[n].Right)
	}
	if len(r.actions) == 0 {
		return nil
	}
	return r.actions[len(r.actions)-1]
}

// tell is play with perception replaced by the truth, in which the one actor is the car ahead.
// Each of spoilers changes every observation before it is sent.
func (r *rig) tell(first, end int, spoilers ...func(*msgs.Observation)) *msgs.ActorActions {
	for n := first; n < end; n++ {
		frame := drive()[n]
		base := frame.WorldFromCamera.Mul(baseFromCamera.Inverse())
		car := frame.Actors[slices.IndexFunc(frame.Actors, func(a street.Actor) bool { return base.Inverse().Apply(a.Pose.T).X > 0 })]
		forwards := func(speed float64) msgs.Twist { return msgs.Twist{Linear: msgs.Vector3{X: speed}} }
		o := &msgs.Observation{
			Tracks: msgs.Tracks{
				Header: r.header("odom", float64(n)), Valid: true, RangeM: 60, EgoFromCamera: convert.TransformMsg(baseFromCamera),
				Ego:    msgs.Actor{Pose: convert.PoseMsg(base), Twist: forwards(trueSpeed(float64(n)))},
				Actors: []msgs.Actor{{ID: car.ID, Moving: true, Pose: convert.PoseMsg(car.Pose), Size: convert.VectorMsg(car.Size), Twist: forwards(car.Velocity.Norm())}},
			},
			Camera:   convert.CameraMsg(r.header("left", float64(n)), town.Rig().Camera),
			GroundUp: convert.VectorMsg(frame.WorldFromCamera.R.Inverse().Apply(geom.V(0, 0, 1))), CameraHeight: frame.WorldFromCamera.T.Z,
			Colour: frame.Left.Pix, Owner: make([]uint8, len(frame.DepthM)), DriftU: make([]float32, len(frame.DepthM)), DriftV: make([]float32, len(frame.DepthM)),
			Doubt: make([]float32, len(frame.DepthM)), Measured: slices.Repeat([]uint8{1}, len(frame.DepthM)),
		}
		for at, depthM := range frame.DepthM {
			if o.InverseDepth = append(o.InverseDepth, 1/min(depthM, 2000)); frame.ActorID[at] == car.ID {
				o.Owner[at] = 1
			}
		}
		for _, spoil := range spoilers {
			spoil(o)
		}
		r.publish("gswam/tracks", &o.Tracks)
		r.publish("gswam/observation", o)
	}
	return r.play(0, 0)
}
