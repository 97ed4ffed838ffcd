package occupancy

import (
	"math"
	"slices"
	"sort"

	"gswam/core/geom"
)

// fan is a view sampled as a spinning lidar would sample it: by bearing, and by elevation from the lowest up.
// Each column is then a vertical plane, however the camera is mounted.
type fan struct {
	sensor
	settings       Settings
	reachM         float64
	bearingStepRad float64
	directions     []geom.Vec3 // level and of length one, in the camera's frame
	slopes         []float64   // the tangent of each elevation
	samples        []sample    // by bearing, then elevation
	blindSums      []int32     // the summed-area table of the samples that show nothing
	probes         []probe
}

type sample struct {
	rangeM float32 // along the ground
	sight  sight
	grey   uint8
}

// steepest bounds the slopes of a camera that looks straight down.
const steepest = 4

// scan fills the fan from a sensor. Its columns are close enough to meet every cell within reach.
func (f *fan) scan(s sensor, settings Settings, reachM float64) {
	f.sensor, f.settings, f.reachM = s, settings, reachM
	levelFromCamera := s.Ground.LevelFromCamera().R
	fromRad, toRad, lowest, highest := extent(s.Camera, levelFromCamera)
	f.bearingStepRad = max(0.8*settings.CellM/reachM, 0.5/s.Camera.Fx)
	f.directions = f.directions[:0]
	for rad := fromRad; rad <= toRad; rad += f.bearingStepRad {
		f.directions = append(f.directions, levelFromCamera.Inverse().Apply(geom.V(math.Cos(rad), math.Sin(rad), 0)))
	}
	// Rows thin out away from the horizon, where things are nearer and so larger.
	const belowShare, aboveShare, finestRad = 0.025, 0.08, 0.0012
	highest = min(highest, max((settings.MaxHeightM-s.Ground.CameraHeightM)/tooCloseM, maxGrade))
	f.slopes = f.slopes[:0]
	for slope := lowest; slope <= highest; slope += max(1/s.Camera.Fy, finestRad, -belowShare*slope, aboveShare*slope) {
		f.slopes = append(f.slopes, slope)
	}
	f.sample()
	f.placeProbes()
}

// extent returns the bearings and slopes that a camera's image spans.
func extent(camera geom.Camera, levelFromCamera geom.Quat) (fromRad, toRad, lowest, highest float64) {
	const steps = 8
	lowest, highest = steepest, -steepest
	for n := range (steps + 1) * (steps + 1) {
		u, v := float64(n%(steps+1)*(camera.Width-1))/steps, float64(n/(steps+1)*(camera.Height-1))/steps
		ray := levelFromCamera.Apply(camera.Ray(u, v))
		bearing, slope := math.Atan2(ray.Y, ray.X), ray.Z/math.Hypot(ray.X, ray.Y)
		fromRad, toRad, lowest, highest = min(fromRad, bearing), max(toRad, bearing), min(lowest, slope), max(highest, slope)
	}
	return fromRad, toRad, max(lowest, -steepest), min(highest, steepest)
}

func (f *fan) sample() {
	rows, stride := len(f.slopes), len(f.slopes)+1
	f.samples = resized(f.samples, len(f.directions)*rows)
	f.blindSums = resized(f.blindSums, (len(f.directions)+1)*stride)
	for row, slope := range f.slopes { // along the image's rows, as its memory runs
		up := f.Ground.Up.Scale(slope)
		for column, direction := range f.directions {
			f.samples[column*rows+row] = f.look(direction.Add(up))
		}
	}
	clear(f.blindSums[:stride])
	for column := range f.directions {
		before, sums, blind := f.blindSums[column*stride:], f.blindSums[(column+1)*stride:], int32(0)
		sums[0] = 0
		for row, s := range f.column(column) {
			if s.sight == hole {
				blind++
			}
			sums[row+1] = before[row+1] + blind
		}
	}
}

// smeared reports whether a sample lies far from both of its neighbours in range, and between them, as stereo's do beside an edge.
func (f *fan) smeared(column, row int) bool {
	const leastShare = 0.03
	if column == 0 || column == len(f.directions)-1 {
		return false
	}
	at, rows := column*len(f.slopes)+row, len(f.slopes)
	left, own, right := f.samples[at-rows].rangeM, f.samples[at].rangeM, f.samples[at+rows].rangeM
	return min(left, right) < (1-leastShare)*own && max(left, right) > (1+leastShare)*own
}

func (f *fan) column(column int) []sample { return f.samples[column*len(f.slopes):][:len(f.slopes)] }

// probe is where in the fan an obstacle would show that stands between two ranges.
type probe struct {
	fromM, toM               float64
	halfColumns, bottom, top int
}

// placeProbes covers the space that the vehicle needs with obstacles a third as tall. They are wider than the shadow that stereo leaves beside things.
func (f *fan) placeProbes() {
	const growth, layers, widthPerHeight = 1.15, 3, 2.5
	cameraM := f.Ground.CameraHeightM
	// Above the camera's own height, a hole is likely to be the sky.
	tallM := min(f.settings.MaxHeightM, max(cameraM, 2*f.settings.MinHeightM)) / layers
	f.probes = f.probes[:0]
	for fromM := f.settings.CellM; fromM < f.reachM; fromM *= growth {
		row := func(layer int) int { return sort.SearchFloat64s(f.slopes, (float64(layer)*tallM-cameraM)/fromM) }
		for layer := range layers {
			p := probe{fromM, fromM * growth, int(widthPerHeight * tallM / 2 / fromM / f.bearingStepRad), row(layer), row(layer + 1)}
			if p.bottom > 0 && p.top > p.bottom && p.halfColumns < len(f.directions)/2 {
				f.probes = append(f.probes, p)
			}
		}
	}
}

// blindAt reports whether a probe lies in a hole of the depth image. A plain white trailer is such a hole.
func (f *fan) blindAt(column int, p *probe) bool {
	stride := len(f.slopes) + 1
	left, right := max(column-p.halfColumns, 0), min(column+p.halfColumns+1, len(f.directions))
	blind := f.blindSums[right*stride+p.top] - f.blindSums[right*stride+p.bottom] - f.blindSums[left*stride+p.top] + f.blindSums[left*stride+p.bottom]
	return 10*int(blind) > 9*(right-left)*(p.top-p.bottom)
}

func resized[T any](list []T, length int) []T { return slices.Grow(list[:0], length)[:length] }
