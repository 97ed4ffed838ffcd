package place

import (
	"math"
	"math/bits"

	"gswam/core/geom"
	"gswam/internal/lsq"
)

// Fix is a camera's pose in a submap.
type Fix struct {
	Submap        uint32
	MapFromCamera geom.Pose
	// Inliers counts the corners that agree with it.
	Inliers int
}

// match is one corner, as a place saw it and as it is seen now.
type match struct{ then, now geom.Vec3 }

// Locate returns the pose of a view that shows the place, or false unless many corners prove it, in both direction and depth.
// Road markings and the sky are alike from one street to the next, so enough of them must be landmarks.
func (p *Place) Locate(view *Appearance) (Fix, bool) {
	const fewestInliers, fewestLandmarks, leastInlierShare, mostSigmaM = 30, 16, 0.4, 0.1
	matches := matchFeatures(p.Features, view.Features)
	if len(matches) < fewestInliers {
		return Fix{}, false
	}
	cameraFromPlace, system := solvePose(matches)
	inliers, landmarks := 0, 0
	for _, m := range matches {
		if m.agrees(cameraFromPlace) {
			inliers++
			if m.isLandmark() {
				landmarks++
			}
		}
	}
	covariance, solved := system.Covariance()
	if !solved || inliers < fewestInliers || landmarks < fewestLandmarks || float64(inliers) < leastInlierShare*float64(len(matches)) {
		return Fix{}, false
	}
	sigmaM := math.Sqrt(covariance.At(0, 0) + covariance.At(1, 1) + covariance.At(2, 2))
	return Fix{p.Submap, p.MapFromCamera.Mul(cameraFromPlace.Inverse()), inliers}, sigmaM < mostSigmaM
}

// matchFeatures returns the pairs that are each other's nearest, and clearly nearer than the next.
func matchFeatures(then, now []Feature) (matches []match) {
	const mostBits, ratio = 64, 0.85
	type nearest struct{ index, bits, nextBits int }
	ofThen, ofNow := make([]nearest, len(then)), make([]nearest, len(now))
	for j := range ofNow {
		ofNow[j].bits = math.MaxInt
	}
	for i := range then {
		a, best := then[i].Descriptor, nearest{0, math.MaxInt32, math.MaxInt32}
		for j := range now {
			b := &now[j].Descriptor
			distance := bits.OnesCount64(a[0]^b[0]) + bits.OnesCount64(a[1]^b[1]) + bits.OnesCount64(a[2]^b[2]) + bits.OnesCount64(a[3]^b[3])
			if distance < best.bits {
				best = nearest{j, distance, best.bits}
			} else if distance < best.nextBits {
				best.nextBits = distance
			}
			if distance < ofNow[j].bits {
				ofNow[j].index, ofNow[j].bits = i, distance
			}
		}
		ofThen[i] = best
	}
	for i, n := range ofThen {
		if n.bits <= mostBits && float64(n.bits) < ratio*float64(n.nextBits) && ofNow[n.index].index == i {
			matches = append(matches, match{then[i].point(), now[n.index].point()})
		}
	}
	return matches
}

// sigmaRad is the deviation of a matched corner's direction.
const sigmaRad = 0.003

// solvePose minimises the error of direction by Gauss-Newton, from no motion, with a robust loss that narrows as it goes.
// It also returns the last step's normal equations.
func solvePose(matches []match) (cameraFromPlace geom.Pose, system *lsq.System) {
	const steps, firstSigmaRad, narrowing = 14, 0.1, 0.7
	cameraFromPlace = geom.Identity()
	for step := range steps {
		sigma := max(firstSigmaRad*math.Pow(narrowing, float64(step)), sigmaRad)
		system = lsq.New(6)
		for _, m := range matches {
			p := cameraFromPlace.Apply(m.then)
			if p.Z < 0.1 {
				continue
			}
			x, y, perM := p.X/p.Z, p.Y/p.Z, 1/p.Z
			missX, missY := m.now.X/m.now.Z-x, m.now.Y/m.now.Z-y
			robust := lsq.Cauchy((missX*missX + missY*missY) / (sigma * sigma))
			weight := robust * robust / (sigma * sigma)
			system.Add([]float64{perM, 0, -x * perM, -x * y, 1 + x*x, -y}, missX, weight)
			system.Add([]float64{0, perM, -y * perM, -1 - y*y, x * y, x}, missY, weight)
		}
		t, solved := system.Solve()
		if !solved {
			break
		}
		cameraFromPlace = geom.Twist{Linear: geom.V(t[0], t[1], t[2]), Angular: geom.V(t[3], t[4], t[5])}.Exp().Mul(cameraFromPlace)
	}
	return cameraFromPlace, system
}

func (m match) agrees(cameraFromPlace geom.Pose) bool {
	const depthShare, depthPerM = 0.3, 0.01
	p := cameraFromPlace.Apply(m.then)
	return p.Z > 0 && math.Hypot(m.now.X/m.now.Z-p.X/p.Z, m.now.Y/m.now.Z-p.Y/p.Z) < 3*sigmaRad && math.Abs(1/p.Z-1/m.now.Z) < depthPerM+depthShare/p.Z
}

// isLandmark reports whether the corner is near, and not far below the camera as the road is.
func (m match) isLandmark() bool {
	const farthestM, lowestM = 80, 0.7
	return m.now.Z < farthestM && m.now.Y < lowestM
}
