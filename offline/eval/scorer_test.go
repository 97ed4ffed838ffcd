package eval

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/offline/replay"
	"gswam/offline/replay/actorlog"
	"gswam/offline/report"
)

const side = 24

// halves is an image with one grey on the left and another on the right.
func halves(left, right uint8) *img.RGB {
	row := slices.Concat(slices.Repeat([]uint8{left}, 3*side/2), slices.Repeat([]uint8{right}, 3*side/2))
	return &img.RGB{Width: side, Height: side, Pix: slices.Repeat(row, side)}
}

// driveRecord has the ego at 10 m/s along x, and a car ahead that speeds up by 2 m/s².
// The car's futures are right but for 0.3 m sideways; the ego's are right.
func driveRecord(frame int, periodS float64) actorlog.Record {
	return recordAt(frame, float64(frame)*periodS)
}

func recordAt(frame int, now float64) actorlog.Record {
	carX := func(t float64) float64 { return 10 + 8*t + t*t }
	record := actorlog.Record{
		Frame: frame, StampS: 1.3e9 + now, EgoVelocity: actorlog.Vec{10, 0, 0},
		Camera: geom.Pose{R: geom.BodyFromOptical().R, T: geom.V(10*now, 0, 1)}.Rows(),
		Actors: []actorlog.Actor{{ID: 7, Moving: true, Position: actorlog.Vec{carX(now), 0, 1}, Velocity: actorlog.Vec{8 + 2*now, 0, 0}}},
	}
	for _, dt := range scoredS {
		record.EgoFutures = append(record.EgoFutures,
			actorlog.Future{DtS: dt, Position: actorlog.Vec{10 * (now + dt), 0, 1}, Covariance: [3]float64{1, 0, 1}})
		record.Actors[0].Futures = append(record.Actors[0].Futures,
			actorlog.Future{DtS: dt, Position: actorlog.Vec{carX(now + dt), 0.3, 1}, Covariance: [3]float64{1, 0, 0.01}})
	}
	return record
}

// score runs the scorer over a drive in which the car fills the left half of each image.
// Predictions are 10 levels off on the car, given ones 5, and the last frame 20 everywhere.
func score(t *testing.T, s *scorer, frames int, periodS float64, change func(*actorlog.Record)) Scores {
	t.Helper()
	s.allMetrics = true
	for n := range frames {
		frame := &replay.Frame{
			Record: driveRecord(n, periodS), Camera: geom.Camera{Width: side, Height: side}, RecordedWidthPx: 2 * side,
			Real: halves(100, 200), InverseDepth: make([]float32, side*side),
			InstanceID: slices.Repeat(slices.Concat(slices.Repeat([]uint8{1}, side/2), make([]uint8, side/2)), side),
		}
		change(&frame.Record)
		if n > 0 {
			frame.Predictions = []replay.Prediction{{
				Horizon: 1, Earlier: n - 1, Last: halves(120, 220),
				Predicted: &replay.Rendering{Colour: halves(110, 200), FilledShare: 0.25}, Given: &replay.Rendering{Colour: halves(105, 200)},
			}}
		}
		if err := s.observe(frame); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.scoreWaiting(0); err != nil {
		t.Fatal(err)
	}
	return s.result(replay.Job{}, nil).Scores
}

func testScorer() *scorer {
	return newScorer(report.NewBuilder(report.Plan{Frames: 50, Predictions: 2}))
}

func unchanged(*actorlog.Record) {}

func expect(t *testing.T, scores Scores, want Scores) {
	t.Helper()
	for name, row := range want {
		for key, value := range row {
			if got, measured := scores[name][key]; !measured || math.Abs(got-value) > 5e-3 {
				t.Errorf("%s %s = %v, want %v", name, key, scores[name].text(key), value)
			}
		}
	}
}

func decibels(meanSquare float64) float64 { return 10 * math.Log10(255*255/meanSquare) }

func TestImageScores(t *testing.T) {
	expect(t, score(t, testScorer(), 10, 0.1, unchanged), Scores{
		"predicted/h1": {psnrKey: decibels(50), movingPSNRKey: decibels(100), sharpnessKey: 0.9, filledKey: 0.25, casesKey: 7},
		"given":        {psnrKey: decibels(12.5), movingPSNRKey: decibels(25), sharpnessKey: 0.95},
		"copy_last/h1": {psnrKey: decibels(400), movingPSNRKey: decibels(400), sharpnessKey: 1},
	})
}

func TestNothingMovingLeavesThoseScoresOut(t *testing.T) {
	scores := score(t, testScorer(), 20, 0.1, func(r *actorlog.Record) { r.Actors[0].Moving = false })
	if scores["given"].text(movingPSNRKey) != absent || scores["actors@1.0s"] != nil {
		t.Errorf("got %v and %v", scores["given"], scores["actors@1.0s"])
	}
}

func TestPathScoresAtAnyFrameRate(t *testing.T) {
	for periodS, cases := range map[float64]float64{0.1: 38, 0.1036: 38, 1.0 / 30: 18} {
		t.Run(fmt.Sprint(periodS), func(t *testing.T) {
			expect(t, score(t, testScorer(), 50, periodS, unchanged), Scores{
				"ego@1.0s":    {errorKey: 0, constantVelocityKey: 0, coveredKey: 1, casesKey: cases},
				"actors@1.0s": {errorKey: 0.3, constantVelocityKey: 1, coveredKey: 0, casesKey: cases},
				"actors@0.3s": {errorKey: 0.3, constantVelocityKey: 0.09},
			})
		})
	}
}

func TestPathsAreNotScoredAcrossABreak(t *testing.T) {
	for name, change := range map[string]func(*actorlog.Record){
		"epoch": func(r *actorlog.Record) { r.Epoch = uint32(r.Frame / 20) },
		"lost":  func(r *actorlog.Record) { r.Lost = r.Frame == 20 },
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, score(t, testScorer(), 40, 0.1, change), Scores{"ego@1.0s": {casesKey: 16}})
		})
	}
}

// driveLabels has driveRecord's car in the right half of the image, and a parked one in the left.
func driveLabels(frames int) string {
	var text strings.Builder
	for n := range frames {
		now := float64(n) / 10
		fmt.Fprintf(&text, "%d 1 Car 0 0 0 %d 0 %d 99 2 1.8 4 0 1 %f 0\n", n, side, 3*side, 10-2*now+now*now)
		fmt.Fprintf(&text, "%d 2 Van 0 0 0 0 0 %d 99 2 1.8 4 -6 1 %f 0\n", n, side, 50-10*now)
		fmt.Fprintf(&text, "%d -1 DontCare -1 -1 -10 0 0 9 9 -1000 -1000 -1000 -10 -1 -1 -1\n", n)
	}
	return text.String()
}

func TestScoresAgainstLabels(t *testing.T) {
	all, err := parseLabels(driveLabels(40))
	if err != nil {
		t.Fatal(err)
	}
	s := testScorer()
	s.groundTruth = newGroundTruth(all)
	scores := score(t, s, 30, 0.1, func(r *actorlog.Record) {
		if r.Frame >= 10 {
			r.Actors[0].ID = 8
		}
		if r.Frame >= 27 { // the car is lost, and a ghost appears beyond it
			r.Actors[0].Position[0] += 5
		}
	})
	expect(t, scores, Scores{
		labelsRow: {recallKey: 24.0 / 27, travelErrorKey: 0.3, constantVelocityKey: 1, falseMoversKey: 3.0 / 27, idSwitchesKey: 1, casesKey: 27, travelCasesKey: 17},
		// The labelled mover covers the half in which only copying is wrong.
		"predicted": {movingPSNRKey: decibels(1e-6)},
		"copy_last": {movingPSNRKey: decibels(400)},
	})
}

func TestLabelsNeedASecondOfFuture(t *testing.T) {
	job := Job{LabelsPath: "0000.txt"}
	job.Settings.Policy.HorizonS = 0.5
	if _, err := Evaluate(t.Context(), job); err == nil || !strings.Contains(err.Error(), "policy.horizon_s") {
		t.Errorf("got %v", err)
	}
}
