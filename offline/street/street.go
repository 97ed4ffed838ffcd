// Package street draws an endless town street as a stereo camera on a car sees it,
// with the exact depth, poses and motion behind every picture.
//
// The street runs along the world's x axis with z up, and the road is at z = 0.
// A frame depends only on the options and its number, so frames may be drawn in any order, or at once.
package street

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gswam/core/geom"
	"gswam/core/img"
)

const (
	// PeriodS is the time from one frame to the next, unless Options.RateHz is set.
	PeriodS = 0.1
	// MaxActors is the most that Options.Actors may be.
	MaxActors = 60

	maxBaselineM     = 2
	maxRateHz        = 1000
	maxSidePx        = 8192
	focalPerWidth    = 720.0 / 1242
	horizonShare     = 0.46 // of the image lies above the horizon
	defaultBaselineM = 0.54
	cameraHeightM    = 1.65
)

// Options chooses a street and its camera.
type Options struct {
	// Seed chooses the buildings, colours and noise.
	Seed uint64
	// Width and Height are in pixels. The horizontal field of view is 82 degrees at any size.
	Width, Height int
	// Actors is the number of road users in each 90 m of street; parked cars are scenery and do not count.
	// The first five are a car ahead, a cyclist, an oncoming car, a person who crosses the road,
	// and a car that pulls away. Most of the rest are people on the pavements.
	Actors int
	// Stopped holds the camera still while the traffic goes on.
	Stopped bool
	// BaselineM is the distance between the cameras. Zero stands for 0.54 m.
	BaselineM float64
	// RateHz is the number of frames a second. Zero stands for 10.
	RateHz float64
	// Staged, if not nil, is the traffic, in place of Actors. Ids count from 1 in its order.
	Staged []RoadUser
}

// DefaultOptions returns a moderately busy street seen by a rig like KITTI's.
func DefaultOptions() Options { return Options{Seed: 1, Width: 1242, Height: 375, Actors: 14} }

// Validate reports the first option that is out of range.
func (o Options) Validate() error {
	if min(o.Width, o.Height) < 1 || max(o.Width, o.Height) > maxSidePx {
		return fmt.Errorf("the image is %dx%d: make each side 1 to %d pixels", o.Width, o.Height, maxSidePx)
	}
	if o.Actors < 0 || o.Actors > MaxActors {
		return fmt.Errorf("%d actors: choose 0 to %d", o.Actors, MaxActors)
	}
	if !(o.BaselineM >= 0 && o.BaselineM <= maxBaselineM) {
		return fmt.Errorf("the baseline is %g m: choose up to %d", o.BaselineM, maxBaselineM)
	}
	if !(o.RateHz >= 0 && o.RateHz <= maxRateHz) {
		return fmt.Errorf("the rate is %g Hz: choose up to %d", o.RateHz, maxRateHz)
	}
	for i, user := range o.Staged {
		if err := user.validate(); err != nil {
			return fmt.Errorf("staged road user %d: %w", i+1, err)
		}
	}
	return nil
}

// Street is a generated street and the drive along it. It is safe for concurrent use.
type Street struct{ options Options }

// New returns the street that the options describe. It panics unless they are valid.
func New(options Options) *Street {
	if err := options.Validate(); err != nil {
		panic("street: " + err.Error())
	}
	options.Staged = slices.Clone(options.Staged)
	return &Street{options}
}

// PeriodS returns the time from one frame to the next.
func (s *Street) PeriodS() float64 { return 1 / cmp.Or(s.options.RateHz, 1/PeriodS) }

// Rig returns the stereo camera.
func (s *Street) Rig() geom.Rig {
	width, height := float64(s.options.Width), float64(s.options.Height)
	return geom.Rig{BaselineM: cmp.Or(s.options.BaselineM, defaultBaselineM), Camera: geom.Camera{
		Width: s.options.Width, Height: s.options.Height,
		Fx: focalPerWidth * width, Fy: focalPerWidth * width,
		Cx: (width - 1) / 2, Cy: horizonShare*height - 0.5,
	}}
}

// WorldFromCamera returns the pose of the left camera's optical frame at a time in seconds.
func (s *Street) WorldFromCamera(stamp float64) geom.Pose {
	if s.options.Stopped {
		stamp = 0
	}
	at := cruise(0, 1.2)(stamp)
	roll := 0.002 * math.Sin(1.7*stamp)
	pitch := 0.003*math.Sin(2.9*stamp) + 0.001*math.Sin(7.3*stamp)
	heightM := cameraHeightM + 0.008*math.Sin(4.1*stamp)
	body := geom.Pose{R: geom.Euler(roll, pitch, at.yaw), T: geom.V(at.x, at.y, heightM)}
	return body.Mul(geom.BodyFromOptical())
}

// Actor is a road user at one moment.
type Actor struct {
	ID       uint32    // never reused; zero only for a parked car
	Class    string    // "car", "bicycle", "pedestrian" or "tram"
	Pose     geom.Pose // of the box's centre in the world: x forward, z up
	Size     geom.Vec3 // length, width and height in metres
	Velocity geom.Vec3 // in the world, in metres a second
	Moving   bool
}

// Frame is a stereo pair and the truth about it. Per-pixel slices follow the left image by rows,
// and describe what the ray through the pixel's centre meets.
type Frame struct {
	Stamp           float64 // seconds
	Left, Right     *img.RGB
	WorldFromCamera geom.Pose // of the left optical frame
	DepthM          []float32 // along the optical axis; +Inf for the sky
	ActorID         []uint32  // zero for scenery
	Actors          []Actor   // all from 20 m behind the camera to 200 m ahead, seen or hidden
	Parked          []Actor   // the cars that are scenery, over the same stretch

	camera   geom.Camera
	scene    *scene
	surfaces []surface
}

// Frame draws frame n, which is n periods into the drive.
func (s *Street) Frame(n int) Frame {
	stamp := float64(n) * s.PeriodS()
	return s.Shoot(s.Rig(), s.WorldFromCamera(stamp), stamp, n)
}

// Shoot draws what any rig sees from any pose at a time in seconds. Without a baseline there is no right image.
// n seeds the sensor's noise.
func (s *Street) Shoot(rig geom.Rig, pose geom.Pose, stamp float64, n int) Frame {
	fromX := stretchX(rig.Camera, pose)
	world := newScene(s.options, fromX, stamp)
	shadows := castShadows(world, fromX)
	left := renderView(world, shadows, rig.Camera, pose)

	frame := Frame{
		Stamp: stamp, WorldFromCamera: pose,
		Left:   left.toRGB(hash(s.options.Seed, n, 0)),
		DepthM: left.depthM, ActorID: make([]uint32, len(left.depthM)), Parked: world.parked,
		camera: rig.Camera, scene: world, surfaces: left.surfaces,
	}
	if rig.BaselineM > 0 {
		frame.Right = renderView(world, shadows, rig.Camera, pose.Mul(geom.Translation(geom.V(rig.BaselineM, 0, 0)))).toRGB(hash(s.options.Seed, n, 1))
	}
	for i, seen := range left.surfaces {
		if seen != sky {
			frame.ActorID[i] = world.solids[seen.solid()].actorID
		}
	}
	for _, m := range world.movers {
		frame.Actors = append(frame.Actors, m.actor(stamp))
	}
	return frame
}

// Follow returns, for the index of a left pixel, where in the world the point that it shows is at another time.
// It follows limbs and wheels as well as whole actors. The sky's pixels give NaN.
func (f Frame) Follow(stamp float64) func(pixel int) geom.Vec3 {
	then := f.scene.at(stamp)
	thenFromCamera := make([]geom.Pose, len(then.solids))
	for i := range thenFromCamera {
		thenFromCamera[i] = then.solids[i].pose.Mul(f.scene.solids[i].pose.Inverse()).Mul(f.WorldFromCamera)
	}
	return func(pixel int) geom.Vec3 {
		if f.surfaces[pixel] == sky {
			return geom.V(math.NaN(), math.NaN(), math.NaN())
		}
		ray := f.camera.Ray(float64(pixel%f.camera.Width), float64(pixel/f.camera.Width))
		return thenFromCamera[f.surfaces[pixel].solid()].Apply(ray.Scale(float64(f.DepthM[pixel])))
	}
}
