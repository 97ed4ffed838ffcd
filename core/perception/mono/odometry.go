package mono

import (
	"math"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/perception/odometry"
	"gswam/core/perception/stereo"
	"gswam/core/perception/tuning"
	"gswam/core/simd"
	"gswam/internal/parallel"
)

// Odometry finds the camera's turn and the direction of its travel from epipolar geometry, and the
// travel's length from how fast the road passes under a camera at a known height.
type Odometry struct {
	// Ground is the road. Its tilt is learnt from the travel, which runs along it.
	Ground geom.Ground
	// ScaledByDepth takes the length from the depth alone, which a network then keeps metric.
	ScaledByDepth bool

	camera    geom.Camera
	epipolar  *odometry.Stereo
	travel    geom.Vec3 // of the last estimate, in the camera's frame
	moves     int       // frames in which it travelled
	pitchGain float64
	road      []roadPoint
}

// leastTravelHeights is the shortest travel, in heights of the camera, whose direction can be trusted.
const leastTravelHeights = 0.04

// settlingMoves is how many frames of travel it takes to replace the first guess of depth.
const settlingMoves = 3

// NewOdometry returns an estimator for rig's camera above floor.
func NewOdometry(rig geom.Rig, road geom.Ground) *Odometry {
	return &Odometry{Ground: road, camera: rig.Camera, epipolar: odometry.NewStereo(rig)}
}

// Estimate implements odometry.Estimator.
func (o *Odometry) Estimate(in *odometry.Input) odometry.Result {
	const guessedShare, triangulatedShare = 2, 0.3
	if o.moves < settlingMoves && !o.ScaledByDepth {
		o.epipolar.SetDepthSigma(guessedShare)
	} else {
		o.epipolar.SetDepthSigma(triangulatedShare)
	}
	result := o.epipolar.Estimate(in)
	motion := &result.PreviousFromCurrent
	o.travel = geom.Vec3{}
	if !result.Valid || o.ScaledByDepth {
		return result
	}
	// With a prior the travel has its length, and in a rig the cameras find that together.
	own := in.Prior == nil && !in.Shared
	if own {
		motion.T = motion.T.Unit().Scale(steadied(motion.T.Norm(), in.Predicted.T.Norm(), in.ElapsedS))
	}
	if motion.T.Norm() < leastTravelHeights*o.Ground.CameraHeightM {
		return result
	}
	o.travel = geom.Identity().Interpolate(*motion, 0.5).R.Inverse().Apply(motion.T)
	if !own {
		return result
	}
	if curve := o.roadCurve(in, *motion); curve != nil {
		motion.T = motion.T.Scale(curve.scale(min(float64(o.moves)/settlingMoves, 1)))
	}
	return result
}

// Calibrate implements odometry.Estimator. One camera has no bias.
func (o *Odometry) Calibrate(thresholds tuning.Thresholds) (stereo.Bias, bool) {
	o.pitchGain = thresholds.PitchGain
	if o.travel != (geom.Vec3{}) {
		o.Ground = o.tilted()
		o.moves++
	}
	return stereo.Bias{}, true
}

// tilted returns the ground pitched towards the last travel.
func (o *Odometry) tilted() geom.Ground {
	const mostClimb = 0.5
	road, along := o.Ground, o.travel.Unit()
	if climb := road.Up.Dot(along); math.Abs(climb) < mostClimb {
		road.Up.Z -= max(1/float64(o.moves+1), o.pitchGain) * climb * along.Z
		road.Up = road.Up.Unit()
	}
	return road
}

// roadPoint is a textured pixel ahead of the vehicle, taken to lie on the ground.
type roadPoint struct {
	turned [3]float32 // its place in the camera before, had that only turned
	grey   float32
}

const roadLevel = 1

// roadCurve compares the road in the two images, or returns nil if it has too little texture.
// It uses the images themselves, since flow on bare asphalt only repeats what it was told to expect.
func (o *Odometry) roadCurve(in *odometry.Input, motion geom.Pose) *roadCurve {
	const leastPoints = 100
	if o.collectRoad(in, motion.R); len(o.road) < leastPoints {
		return nil
	}
	curve := new(roadCurve)
	parallel.For(len(curve), func(_, i int) {
		curve[i] = o.roadMismatch(&in.Previous.Texture[roadLevel], motion.T.Scale(math.Exp(logScaleOf(float64(i)))))
	})
	curve.normalise()
	return curve
}

// onLane reports whether a ray, which falls by down for each unit of depth, meets the ground just ahead: the likeliest to be clear and flat.
func onLane(ray geom.Vec3, down float64) bool {
	const halfWidthHeights, lengthHeights = 1.6, 11
	return down*lengthHeights > 1 && math.Abs(ray.X) < down*halfWidthHeights
}

func (o *Odometry) collectRoad(in *odometry.Input, turn geom.Quat) {
	const leastDetail, step, scale = 1.5, 2, 1 << roadLevel
	road, detail, rotation := o.tilted(), in.Current.Detail[roadLevel], turn.Mat3()
	o.road = o.road[:0]
	for row := 1; row < detail.Height-1; row += step {
		for column := 1 + row/step%step; column < detail.Width-1; column += step {
			ray := o.camera.Ray((float64(column)+0.5)*scale-0.5, (float64(row)+0.5)*scale-0.5)
			down, grey := -road.Up.Dot(ray), detail.At(column, row)
			if !onLane(ray, down) || simd.Abs(grey-img.MeanDetail) < leastDetail || in.InstanceIDs.At(column*scale, row*scale) != 0 || unchanged(in, column, row) {
				continue
			}
			p := rotation.Apply(ray.Scale(road.CameraHeightM / down))
			o.road = append(o.road, roadPoint{[3]float32{float32(p.X), float32(p.Y), float32(p.Z)}, grey})
		}
	}
}

// unchanged reports whether the patch about a pixel of roadLevel looks as it did. A bonnet does, and so do the marks of
// video compression and any line along the lane. They would all vote for standing still.
func unchanged(in *odometry.Input, column, row int) bool {
	const reach, maxShare = 2, 0.6
	current, previous := in.Current.Detail[roadLevel], in.Previous.Detail[roadLevel]
	var change, contrast float32
	for y := row - reach; y <= row+reach; y++ {
		for x := column - reach; x <= column+reach; x += reach {
			change, contrast = change+simd.Abs(current.At(x, y)-previous.At(x, y)), contrast+simd.Abs(current.At(x, y)-img.MeanDetail)
		}
	}
	return change < maxShare*contrast
}

func (o *Odometry) roadMismatch(before *img.Texture, travel geom.Vec3) float64 {
	const mostPoints, scale, nearM = 1500, 1 << roadLevel, 0.05
	c := o.camera
	fx, fy, cx, cy := float32(c.Fx/scale), float32(c.Fy/scale), float32((c.Cx+0.5)/scale-0.5), float32((c.Cy+0.5)/scale-0.5)
	var sum float32
	for i := 0; i < len(o.road); i += len(o.road)/mostPoints + 1 {
		p := &o.road[i]
		perZ := 1 / max(p.turned[2]+float32(travel.Z), nearM)
		was := before.Sample(cx+fx*(p.turned[0]+float32(travel.X))*perZ, cy+fy*(p.turned[1]+float32(travel.Y))*perZ)
		// Each point has one vote, however strong its contrast.
		sum += min(simd.Abs(was-p.grey)/(simd.Abs(p.grey-img.MeanDetail)+2), 1)
	}
	return float64(sum)
}
