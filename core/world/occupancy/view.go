package occupancy

import (
	"math"

	"gswam/core/actor"
	"gswam/core/geom"
)

// tooCloseM is the depth within which a reading may stand for "too close to measure", and so says little of its object's size or place.
const tooCloseM = 1.5

// View is one camera's depth in one frame. The slices run over the image by rows, and are nil if it has no new image.
type View struct {
	Camera          geom.Camera
	WorldFromCamera geom.Pose
	Ground          geom.Ground
	RangeM          float64   // along the camera's axis; nothing beyond it is free
	Colour          []uint8   // red, green and blue; it may be nil
	InverseDepth    []float32 // 1/m
	Measured        []uint8   // 0 where the depth was filled in
	InstanceID      []uint8   // 0 for the static scene, actor.EgoBody, else one more than the index in Frame.Actors
}

// sight is what a pixel shows.
type sight uint8

const (
	outside sight = iota // of the image, or on the vehicle's own body
	hole                 // its depth was not measured
	still
	mover
)

// sensor is a View made ready for the grid's lookups.
type sensor struct {
	View
	sights *[256]sight // of a measured pixel, by its instance id
	// foot is the point of the ground under the camera, and up the ground's normal, in the world.
	foot, up        geom.Vec3
	cameraFromWorld geom.Mat3
	// noisePerM2 times the square of a range is its standard deviation.
	noisePerM2 float64
}

func newSensor(v View, sights *[256]sight) sensor {
	// A rig's range is where its disparity has fallen to a few pixels, so its depth errs by a like share there on every rig.
	const noiseShareAtRange, assumedRangeM = 0.05, 30
	s := sensor{View: v, sights: sights, up: v.WorldFromCamera.R.Apply(v.Ground.Up), cameraFromWorld: v.WorldFromCamera.R.Inverse().Mat3()}
	s.foot = v.WorldFromCamera.T.Sub(s.up.Scale(v.Ground.CameraHeightM))
	s.noisePerM2 = noiseShareAtRange / assumedRangeM
	if v.RangeM > 0 {
		s.noisePerM2 = noiseShareAtRange / v.RangeM
	}
	return s
}

func sightsOf(actors []Actor) *[256]sight {
	var sights [256]sight
	for id := range sights {
		sights[id] = mover
	}
	sights[0], sights[actor.EgoBody] = still, outside
	for i, a := range actors {
		if !a.Moving {
			sights[i+1] = still
		}
	}
	return &sights
}

// look returns what the camera sees along a ray of its own frame. The range is in units of the ray's length.
func (s *sensor) look(ray geom.Vec3) sample {
	perZ := 1 / ray.Z
	u, v := s.Camera.Fx*ray.X*perZ+s.Camera.Cx+0.5, s.Camera.Fy*ray.Y*perZ+s.Camera.Cy+0.5
	if inView := ray.Z > 0 && u >= 0 && v >= 0 && u < float64(s.Camera.Width) && v < float64(s.Camera.Height); !inView {
		return sample{}
	}
	if s.InverseDepth == nil {
		return sample{sight: hole}
	}
	at := int(v)*s.Camera.Width + int(u)
	seen := sample{sight: s.sights[s.InstanceID[at]], rangeM: float32(perZ) / s.InverseDepth[at]}
	if measured := s.Measured[at] != 0 && s.InverseDepth[at] > 0; !measured && seen.sight != outside {
		seen.sight = hole
	}
	if s.Colour != nil {
		seen.grey = s.Colour[3*at+1]
	}
	return seen
}

func (s *sensor) noiseM(rangeM float64) float64 { return s.noisePerM2 * rangeM * rangeM }

// seesThrough reports whether the camera measures past a place, or to within marginM of it, between two heights.
func (s *sensor) seesThrough(place geom.Vec3, lowM, highM, marginM float64) bool {
	const samples = 3
	offset := place.Sub(s.foot)
	offset.Z = -(offset.X*s.up.X + offset.Y*s.up.Y) / s.up.Z
	base := s.cameraFromWorld.Apply(offset)
	if base.Z > s.RangeM || s.RangeM == 0 {
		return false
	}
	through, beyond := 0, 1-marginM/math.Sqrt(base.Dot(base))
	for n := range samples {
		heightM := lowM + (highM-lowM)*(float64(n)+0.5)/samples
		switch seen := s.look(base.Add(s.Ground.Up.Scale(heightM - s.Ground.CameraHeightM))); {
		case seen.sight >= still && float64(seen.rangeM) < beyond:
			return false
		case seen.sight >= still:
			through++
		}
	}
	return through > samples/2
}
