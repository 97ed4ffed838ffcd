package eval

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gswam/core/fault"
	"gswam/offline/replay/actorlog"
	"gswam/offline/report"
)

// Integrity says how much of a replay could be planned on. Frames that are invalid because perception is starting count for neither side.
type Integrity struct {
	ValidFrames   int     `json:"valid_frames"`
	InvalidFrames int     `json:"invalid_frames"`
	ValidShare    float64 `json:"valid_share"`
	// MedianRangeM and LeastRangeM are over the valid frames, and zero if there are none.
	MedianRangeM float64 `json:"median_range_m"`
	LeastRangeM  float64 `json:"least_range_m"`
	// Faults has the commonest first.
	Faults []FaultCount `json:"faults,omitempty"`
}

// FaultCount is how many frames had a fault, and what to do about it.
type FaultCount struct {
	Name   string `json:"name"`
	Frames int    `json:"frames"`
	Advice string `json:"advice"`
}

// integrityTally counts a replay's valid frames and faults.
type integrityTally struct {
	rangesM           []float64 // of the valid frames
	starting, invalid int
	faults            map[string]int
}

func (t *integrityTally) add(record *actorlog.Record, startsEpoch bool) {
	switch {
	case !record.Lost:
		t.rangesM = append(t.rangesM, record.RangeM)
	case startsEpoch || slices.Contains(record.Faults, string(fault.Starting)):
		t.starting++
	default:
		t.invalid++
	}
	if t.faults == nil {
		t.faults = map[string]int{}
	}
	for _, name := range record.Faults {
		t.faults[name]++
	}
}

func (t *integrityTally) result() Integrity {
	result := Integrity{ValidFrames: len(t.rangesM), InvalidFrames: t.invalid}
	neverStarted := result.ValidFrames+t.invalid == 0 && t.starting > warmUpFrames
	if neverStarted {
		result.InvalidFrames = t.starting
	}
	if result.ValidFrames > 0 {
		result.ValidShare = math.Round(1e4*float64(result.ValidFrames)/float64(result.ValidFrames+t.invalid)) / 1e4
		result.MedianRangeM, result.LeastRangeM = quantile(t.rangesM, 0.5), slices.Min(t.rangesM)
	}
	for _, name := range sortedKeys(t.faults) {
		if name != string(fault.Starting) || neverStarted {
			result.Faults = append(result.Faults, FaultCount{name, t.faults[name], fault.Fault(name).Advice()})
		}
	}
	slices.SortStableFunc(result.Faults, func(a, b FaultCount) int { return cmp.Compare(b.Frames, a.Frames) })
	return result
}

// failure returns an error if most frames were invalid.
func (i Integrity) failure() error {
	if i.InvalidFrames <= i.ValidFrames {
		return nil
	}
	cause := string(fault.OdometryLost)
	commonest := slices.IndexFunc(i.Faults, func(f FaultCount) bool { return fault.Fault(f.Name).Invalidates() })
	if commonest >= 0 {
		cause = i.Faults[commonest].Name
	}
	return fmt.Errorf("%d of %d frames are invalid, most often for %s", i.InvalidFrames, i.ValidFrames+i.InvalidFrames, fault.Explain([]string{cause}))
}

// validPercent is rounded down, so that 100 means all.
func (i Integrity) validPercent() float64 {
	return math.Floor(100 * float64(i.ValidFrames) / float64(i.ValidFrames+i.InvalidFrames))
}

func (i Integrity) tiles() (tiles report.Tiles) {
	if judged := i.ValidFrames + i.InvalidFrames; judged > 0 {
		beside := fmt.Sprintf("invalid: %d of %d", i.InvalidFrames, judged)
		tiles = append(tiles, report.Tile{Label: "Valid frames", Value: i.validPercent(), Unit: "%", Better: report.Higher, Beside: beside})
	}
	if i.ValidFrames > 0 {
		beside := fmt.Sprintf("least: %.0f", i.LeastRangeM)
		tiles = append(tiles, report.Tile{Label: "Median range", Value: i.MedianRangeM, Unit: "m", Better: report.Higher, Beside: beside})
	}
	return tiles
}

func (i Integrity) faultLines() (lines []string) {
	for _, f := range i.Faults {
		lines = append(lines, fmt.Sprintf("%s in %d of the frames: %s", f.Name, f.Frames, f.Advice))
	}
	return lines
}
