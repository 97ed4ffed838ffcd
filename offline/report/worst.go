package report

import (
	"cmp"
	"math"
	"slices"
)

const (
	worstCount = 6
	// momentS keeps one bad moment from filling a list of the worst.
	momentS = 0.45
)

// Worst lists a drive's worst moments of each kind, the worst first.
type Worst struct {
	// PSNR is in dB, at the predicted camera and the nearest horizon.
	PSNR []Moment `json:"psnr,omitempty"`
	// Paths are one body's error at 1 s in metres, at the frame that made the prediction.
	Paths []Moment `json:"error_1s_m,omitempty"`
	// Invalid are the lengths of stretches of invalid frames in seconds, at their first frames.
	Invalid []Moment `json:"invalid_s,omitempty"`
}

// Moment is a frame at which something went badly.
type Moment struct {
	Frame int     `json:"frame"`
	Value float64 `json:"value"`
	// Actor is the id of the body at fault, if one is. The ego's is 0.
	Actor  *uint32  `json:"actor,omitempty"`
	Class  string   `json:"class,omitempty"`
	Faults []string `json:"faults,omitempty"`
}

// candidate is a moment that may yet be among the worst.
type candidate struct {
	Moment
	shot
	driveS float64
}

func newCandidate(s shot, value float64) *candidate {
	return &candidate{Moment{Frame: s.scene.at.number, Value: value}, s, s.scene.at.driveS}
}

// ranking picks the worst frame, then the worst that is at least apartS from those picked, and so on.
//
// A later frame can displace a pick, and so bring back a frame that the pick had hidden. So it keeps every frame that some future could pick.
type ranking struct {
	// worse is the sign of a change for the worse.
	worse, apartS float64
	candidates    []*candidate // the worst first
	// full says that no frame can be picked unless it is worse than the last candidate.
	full bool
}

func (r *ranking) admits(value float64) bool {
	return !math.IsNaN(value) && (!r.full || r.worse*value > r.worse*r.candidates[len(r.candidates)-1].Value)
}

func (r *ranking) add(c *candidate) {
	r.candidates = append(r.candidates, c)
	slices.SortStableFunc(r.candidates, func(a, b *candidate) int { return cmp.Compare(r.worse*b.Value, r.worse*a.Value) })
	// No pick can hide two frames that are twice apartS apart, so each of these accounts for a pick at least as bad.
	if spread := r.pick(2 * r.apartS); len(spread) == worstCount {
		last := slices.Index(r.candidates, spread[worstCount-1])
		r.candidates, r.full = slices.Delete(r.candidates, last+1, len(r.candidates)), true
	}
}

func (r *ranking) pick(apartS float64) (picked []*candidate) {
	for _, c := range r.candidates {
		near := func(p *candidate) bool { return math.Abs(p.driveS-c.driveS) < apartS }
		if len(picked) < worstCount && !slices.ContainsFunc(picked, near) {
			picked = append(picked, c)
		}
	}
	return picked
}

func (r *ranking) picks() []*candidate { return r.pick(r.apartS) }

func (r *ranking) moments() (moments []Moment) {
	for _, c := range r.picks() {
		moments = append(moments, c.Moment)
		moments[len(moments)-1].Value = hundredths(c.Value)
	}
	return moments
}

// Worst ends the drive, and returns its worst moments.
func (b *Builder) Worst() Worst {
	b.finish()
	return Worst{b.worstPSNR.moments(), b.worstPaths.moments(), b.longestInvalid.moments()}
}
