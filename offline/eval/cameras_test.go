package eval

import (
	"testing"

	"gswam/core/geom"
	"gswam/offline/replay"
)

func TestEachCameraOfARigIsScored(t *testing.T) {
	// A view's predictions are so many levels off, and its last image 20.
	view := func(name string, levels uint8) replay.OtherView {
		return replay.OtherView{Name: name, Camera: geom.Camera{Width: side, Height: side}, Real: halves(100, 100), Predictions: []replay.Prediction{
			{Horizon: 1, Earlier: 5, Last: halves(120, 120), Predicted: &replay.Rendering{Colour: halves(100+levels, 100+levels)}},
		}}
	}
	s, own := testScorer(), view("", 2)
	for n := range 4 {
		frame := &replay.Frame{
			Record: driveRecord(n, 0.1), Camera: own.Camera, Real: own.Real, Predictions: own.Predictions,
			Others: []replay.OtherView{view("left", 4), view("rear/wide", 8), {Name: "dead"}},
		}
		frame.Record.Lost = n == 3
		if err := s.observe(frame); err != nil {
			t.Fatal(err)
		}
	}
	scores := s.result(replay.Job{}, nil).Scores
	expect(t, scores, Scores{
		"predicted@left/h1": {psnrKey: decibels(16), casesKey: 3}, "predicted@rear/wide": {psnrKey: decibels(64)},
		"predicted@*": {psnrKey: decibels(16)}, "copy_last@*": {psnrKey: decibels(400)},
	})
	const want = `Cameras      predicted camera  copy last frame
reference               42.11            22.11
left                    36.09            22.11
rear/wide               30.07            22.11
dead                        -                -
mean of all             36.09            22.11
`
	if got := s.cameraTable(scores).String(); got != want {
		t.Errorf("the table is\n%s", got)
	}
}
