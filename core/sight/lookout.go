package sight

import (
	"gswam/core/flow"
	"gswam/core/geom"
	"gswam/core/img"
)

// Pace says when a network's answers are taken.
type Pace struct {
	// Every is how many frames an answer is given. It is awaited on the last of them, so that no result depends on timing.
	Every int
	// Live takes each answer as soon as it is ready instead, and never waits.
	Live bool
}

// Answer is what a network made of an earlier image.
type Answer[T any] struct {
	Value T
	// Trail leads from the present image to that one, which was taken from WorldFromCamera.
	Trail           *Trail
	WorldFromCamera geom.Pose
}

// Lookout runs a network beside the frames, at its own rate.
type Lookout[T any] struct {
	// Latest is the newest answer; its value is zero before the first.
	Latest Answer[T]

	look     func(*img.RGB) T
	pace     Pace
	pending  Answer[T]
	working  chan T // nil while the network is idle
	waited   int    // frames since it was asked
	answered bool
}

// NewLookout returns a Lookout for images of one size. It calls look on another goroutine, one call at a time.
func NewLookout[T any](look func(*img.RGB) T, pace Pace, width, height int) *Lookout[T] {
	return &Lookout[T]{look: look, pace: pace, Latest: Answer[T]{Trail: newTrail(width, height)}, pending: Answer[T]{Trail: newTrail(width, height)}}
}

// Begin starts a frame, and shows its image to the network unless that is busy. The image must not change afterwards.
func (l *Lookout[T]) Begin(image *img.RGB) {
	if l.working == nil {
		done := make(chan T, 1)
		go func() { done <- l.look(image) }()
		l.working, l.waited = done, 0
	}
}

// End takes the frame's pose and its flow to the frame before, and reports whether Latest is new.
func (l *Lookout[T]) End(worldFromCamera geom.Pose, toBefore flow.Field) (fresh bool) {
	if l.waited == 0 {
		l.pending.Trail.reset()
		l.pending.WorldFromCamera = worldFromCamera
	} else {
		l.pending.Trail.extend(toBefore)
	}
	l.waited++
	if l.pace.Live && len(l.working) == 0 || !l.pace.Live && l.answered && l.waited < l.pace.Every {
		l.Latest.Trail.extend(toBefore)
		return false
	}
	l.pending.Value = <-l.working
	l.Latest, l.pending, l.working, l.answered = l.pending, l.Latest, nil, true
	return true
}
