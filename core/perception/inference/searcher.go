package inference

import (
	"math"

	"gswam/core/img"
)

// Found is the boxes of one tile, in the pixels of its camera.
type Found struct {
	Tile
	Boxes []Box2D
}

// Searcher shares one detector among a rig's cameras, within a fixed budget of its time. It runs beside the frames.
type Searcher struct {
	detector ObjectDetector
	schedule Schedule
	planner  planner

	running   chan []Found // nil while the network is idle
	ageFrames int
	idleS     float64 // since the last search began
	hasResult bool
}

// The budget is runsPerSearch runs of the network in each searchPeriodS, however many cameras there are.
const runsPerSearch, searchPeriodS = 3, 0.1

// NewSearcher returns a Searcher that calls detector on another goroutine, one call at a time.
func NewSearcher(detector ObjectDetector, schedule Schedule) *Searcher {
	return &Searcher{detector: detector, schedule: schedule, idleS: searchPeriodS}
}

// Begin starts a frame, and reports whether it starts a search of it. A camera to leave out has a nil image.
// The images must not change afterwards.
func (s *Searcher) Begin(images []*img.RGB, mounts []Mount, elapsedS float64) (started bool) {
	const slack, mostPeriods = 0.8, 2
	s.idleS += elapsedS
	if s.running != nil || s.idleS < slack*searchPeriodS {
		return false
	}
	width, height := s.detector.InputSize()
	var tiles []Tile
	for i, image := range images {
		if image != nil {
			tiles = append(tiles, tilesOf(i, mounts[i], width, height)...)
		}
	}
	s.planner.age(tiles, s.idleS)
	var inputs [][]Tile
	for range int(math.Round(runsPerSearch * min(max(elapsedS/searchPeriodS, 1), mostPeriods))) {
		if chosen := s.planner.fill(tiles); len(chosen) > 0 {
			inputs = append(inputs, chosen)
		}
	}
	done := make(chan []Found, 1)
	go func() {
		var found []Found
		for _, input := range inputs {
			for i, boxes := range s.detector.DetectTiles(images, input) {
				found = append(found, Found{input[i], MergeRiders(boxes)})
			}
		}
		done <- found
	}()
	s.running, s.ageFrames, s.idleS = done, 0, 0
	return true
}

// End returns the result of the search last started, in the frame in which it is due.
func (s *Searcher) End() []Found {
	s.ageFrames++
	if s.running == nil || s.schedule.Live && len(s.running) == 0 || !s.schedule.Live && s.hasResult && s.ageFrames < s.schedule.Every {
		return nil
	}
	found := <-s.running
	s.running, s.hasResult = nil, true
	return found
}
