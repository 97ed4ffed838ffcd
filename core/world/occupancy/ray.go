package occupancy

import "math"

const (
	// maxGrade is how steeply the ground may leave the plane that it has near the vehicle.
	maxGrade = 0.08
	// maxGapM is the longest jump from one sample of ground to the next that is taken to be ground too, and not a pit.
	maxGapM = 1.5
	// glareGrey and above is saturated. Stereo smears its neighbours' depth over such pixels, so they count for glareWeight.
	glareGrey, glareWeight = 250, 0.1
)

// stixel is a run of a column's samples at one range, above the ground.
type stixel struct {
	sight              sight
	first, last, count int // rows
	sumM, weight       float64
	groundM            float64 // the height of the ground under it, over the plane
}

func (s *stixel) rangeM() float64 { return s.sumM / float64(s.count) }

// finding is what a column shows of one step along the ground. Where several meet in a cell, the greatest counts.
type finding uint8

const (
	unseen finding = iota
	hidden         // an obstacle here would not have shown, though nothing known stands before it
	inferred
	bare
	kerb
)

// ray is one column of a fan, read as the ground along a bearing and what stands on it.
type ray struct {
	*fan
	at       int // the column
	stepM    float64
	findings []finding
	heightsM []float32 // of the bare steps, over the plane
	stixels  []stixel
	hits     []int32 // the cells in which any column has voted for an obstacle
}

// read finds what a column shows.
func (r *ray) read(column int) {
	r.at, r.stepM = column, 0.8*r.settings.CellM
	steps := int(r.reachM / r.stepM)
	r.findings, r.heightsM, r.stixels = resized(r.findings, steps), resized(r.heightsM, steps), r.stixels[:0]
	clear(r.findings)
	r.climb(r.column(column))
	r.findKerbs()
	for i := range r.stixels {
		r.shade(&r.stixels[i])
	}
	r.markHidden(column)
}

func (r *ray) step(rangeM float64) int {
	if steps := rangeM/r.stepM + 0.5; steps < float64(len(r.findings)) {
		return max(0, int(steps))
	}
	return len(r.findings)
}

func (r *ray) set(fromM, toM float64, f finding) {
	for k, end := r.step(fromM), r.step(toM); k < end; k++ {
		r.findings[k] = f
	}
}

// climb goes up the column, which is to walk away from the vehicle, following the ground's rise and fall.
func (r *ray) climb(samples []sample) {
	var groundM, reachedM float64 // the ground's height over the plane, at the farthest range at which it was seen
	lowestRow, groundRow, blocked := -1, -1, false
	for row, s := range samples {
		if s.sight != outside && lowestRow < 0 {
			lowestRow = row
		}
		rangeM := float64(s.rangeM)
		if s.sight < still || rangeM > r.reachM+maxGapM {
			continue // The next sample of ground decides whether the gap is bridged.
		}
		overPlaneM := r.Ground.CameraHeightM + r.slopes[row]*rangeM
		heightM := overPlaneM - groundM
		if math.Abs(heightM) >= r.settings.MinHeightM {
			if blocked = true; heightM > 0 && heightM < r.settings.MaxHeightM {
				r.extend(row, s, groundM)
			}
			continue
		}
		if groundRow < 0 && !blocked {
			r.inferStrip(r.slopes[lowestRow], rangeM)
		} else if groundRow >= 0 && r.bridges(samples, groundRow, row) {
			for k, end := r.step(float64(samples[groundRow].rangeM)), r.step(rangeM); k < end; k++ {
				r.findings[k], r.heightsM[k] = bare, float32(overPlaneM)
			}
			if rangeM > reachedM {
				riseM := maxGrade * min(rangeM-reachedM, maxGapM)
				groundM += max(-riseM, min(heightM, riseM))
			}
		}
		if groundRow = row; rangeM > reachedM {
			reachedM = rangeM
		}
	}
}

// bridges reports whether the stretch between two samples of ground is ground too. No obstacle may fit in the rows between,
// unless they look like the ground on both sides, as a road does that is too bright or too dark to match.
func (r *ray) bridges(samples []sample, from, to int) bool {
	const noises, sameGrey = 14, 64
	fromM, toM := float64(samples[from].rangeM), float64(samples[to].rangeM)
	hiddenM := (r.slopes[to] - r.slopes[from]) * fromM
	if levelM := hiddenM * toM / r.Ground.CameraHeightM; toM-fromM > levelM+maxGapM+noises*r.noiseM(toM) {
		return false
	}
	if hiddenM <= r.settings.MinHeightM {
		return true
	}
	for _, s := range samples[from : to+1] {
		if contrast := int(s.grey) - int(samples[from].grey); contrast > sameGrey || contrast < -sameGrey {
			return false
		}
	}
	return r.Colour != nil && hiddenM <= r.settings.BlindHeightM
}

// inferStrip vouches for the ground before the first that was measured, as far back as the lowest ray passes low over it.
func (r *ray) inferStrip(lowestSlope, firstM float64) {
	cameraM := r.Ground.CameraHeightM
	if inViewM := -cameraM / lowestSlope; r.settings.BlindHeightM > 0 && lowestSlope < 0 && firstM < inViewM+maxGapM {
		r.set((r.settings.BlindHeightM-cameraM)/lowestSlope, firstM, inferred)
	}
}

// extend adds a sample to the last stixel, or starts another.
func (r *ray) extend(row int, s sample, groundM float64) {
	const mostSkipped, noises = 3, 2
	rangeM, weight := float64(s.rangeM), 1.0
	if s.grey >= glareGrey || r.smeared(r.at, row) {
		weight = glareWeight
	}
	if n := len(r.stixels); n > 0 {
		last := &r.stixels[n-1]
		missM := math.Abs(rangeM - last.rangeM())
		if last.sight == s.sight && row-last.last <= mostSkipped && (missM < r.settings.CellM || missM < noises*r.noiseM(rangeM)) {
			last.last, last.count, last.sumM, last.weight = row, last.count+1, last.sumM+rangeM, last.weight+weight
			return
		}
	}
	r.stixels = append(r.stixels, stixel{s.sight, row, row, 1, rangeM, weight, groundM})
}

// edges returns the slopes of a stixel's lower and upper edges.
func (r *ray) edges(s *stixel) (low, high float64) {
	last := len(r.slopes) - 1
	return (r.slopes[s.first] + r.slopes[max(s.first-1, 0)]) / 2, (r.slopes[s.last] + r.slopes[min(s.last+1, last)]) / 2
}

// tallM returns how much of a stixel's height is believed.
func (r *ray) tallM(s *stixel) float64 {
	low, high := r.edges(s)
	return (high - low) * max(s.rangeM(), tooCloseM) * s.weight / float64(s.count)
}

// shade withdraws the ground that a stixel may stand on. A tall one also hides the space over the ground behind it,
// though that ground may show, as under a trailer or a car's sills.
func (r *ray) shade(s *stixel) {
	const noises, tallShare = 1.5, 0.4
	rangeM, tallM := s.rangeM(), r.tallM(s)
	if tallM < r.settings.MinHeightM/3 {
		return
	}
	marginM, found := noises*r.noiseM(rangeM), unseen
	untilM := rangeM + marginM
	if _, high := r.edges(s); tallM > tallShare*r.settings.MaxHeightM || rangeM < tooCloseM && tallM > r.settings.MinHeightM {
		untilM = max(untilM, (r.Ground.CameraHeightM-s.groundM-r.settings.MinHeightM)/max(-high, 1e-6))
		if high >= 0 {
			untilM = r.reachM
		}
		if rangeM < tooCloseM {
			found = hidden
		}
	}
	r.set(rangeM-marginM, untilM, found)
}

// findKerbs marks each step at which all the ground just beyond is higher or lower than all just before.
func (r *ray) findKerbs() {
	const side, leastM = 4, 0.07
	farthestM := leastM / 3 / (r.noisePerM2 * r.Ground.CameraHeightM) // where the noise in height is a third of that
	run, best, bestM := 0, -1, float32(leastM)
	for k, f := range r.findings[:r.step(farthestM)] {
		if run++; f != bare {
			run = 0
		}
		var riseM float32
		if run > 2*side {
			h := r.heightsM[k-2*side : k+1]
			if change := h[7] - h[1]; change > leastM {
				riseM = min(h[5], h[6], h[7], h[8]) - max(h[0], h[1], h[2], h[3])
			} else if change < -leastM {
				riseM = min(h[0], h[1], h[2], h[3]) - max(h[5], h[6], h[7], h[8])
			}
		}
		if riseM > bestM {
			best, bestM = k-side, riseM
		} else if best >= 0 && riseM < leastM {
			r.findings[best], best, bestM = kerb, -1, leastM
		}
	}
}

// markHidden withdraws the ground beyond the camera's range, and that over which the depth image has a large hole.
func (r *ray) markHidden(column int) {
	for i := range r.probes {
		if p := &r.probes[i]; r.blindAt(column, p) {
			r.set(p.fromM, p.toM, hidden)
		}
	}
	r.set(r.RangeM/max(r.directions[column].Z, 0.1), r.reachM, hidden)
}

// vote adds the ray's findings and obstacles to what the frame shows of each cell.
func (r *ray) vote(column int, w Window, votes []vote) {
	direction := r.WorldFromCamera.R.Apply(r.directions[column])
	start, move := r.foot.Sub(w.Corner()).Scale(1/w.CellM), direction.Scale(r.stepM/w.CellM)
	// Near the camera many columns cross one cell, so most of them start farther out.
	first := 0
	if column > 0 && column < len(r.directions)-1 {
		first = r.step(r.reachM / float64(2*(column&-column)))
	}
	for k, side := first, float64(w.Side); k < len(r.findings); k++ {
		if r.findings[k] == unseen {
			continue
		}
		x, y := start.X+move.X*(float64(k)+0.5), start.Y+move.Y*(float64(k)+0.5)
		if inside := x >= 0 && y >= 0 && x < side && y < side; !inside {
			break
		}
		v := &votes[int(y)*w.Side+int(x)]
		v.finding = max(v.finding, r.findings[k])
	}
	for i := range r.stixels {
		s := &r.stixels[i]
		rangeM := s.rangeM()
		at, inside := w.Index(r.foot.Add(direction.Scale(rangeM)))
		switch {
		case !inside:
		case s.sight == mover:
			votes[at].mover = votes[at].mover || r.tallM(s) > r.settings.MinHeightM/2
		default:
			// Far away, the range errs by more than a cell, and the stixel is only partly in this one.
			areaM2 := r.tallM(s) * r.bearingStepRad * max(rangeM, tooCloseM) * min(1, w.CellM/r.noiseM(rangeM))
			low, high := r.edges(s)
			overM := r.Ground.CameraHeightM - s.groundM
			if votes[at].obstacleM2 == 0 {
				r.hits = append(r.hits, int32(at))
			}
			votes[at].addObstacle(areaM2, overM+low*rangeM, overM+high*rangeM)
		}
	}
}
