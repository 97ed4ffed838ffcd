package report

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/offline/replay"
	"gswam/offline/replay/actorlog"
)

const (
	testWidth, testHeight = 96, 32
	hourFrames            = 36000
	carID                 = 5
	// The route starts where a map's coordinates are large.
	startX = 5e6
)

var testCamera = geom.Camera{Width: testWidth, Height: testHeight, Fx: 40, Fy: 40, Cx: 47.5, Cy: 15.5}

func flat(r, g, b uint8) *img.RGB {
	return &img.RGB{Width: testWidth, Height: testHeight, Pix: slices.Repeat([]uint8{r, g, b}, testWidth*testHeight)}
}

func rendering(r, g, b uint8) *replay.Rendering { return &replay.Rendering{Colour: flat(r, g, b)} }

// mover is a body that goes along x at 10 m/s, and is predicted to.
func mover(id uint32, class string, x, y float64) actorlog.Actor {
	return actorlog.Actor{
		ID: id, Class: class, Moving: true, Position: actorlog.Vec{x, y, 0.8}, Size: actorlog.Vec{4, 2, 1.5}, Velocity: actorlog.Vec{10, 0, 0},
		Futures: []actorlog.Future{{DtS: 1, Position: actorlog.Vec{x + 10, y, 0}, Covariance: [3]float64{1, 0, 0.2}}},
	}
}

// carErrorM is that of the prediction that the frame with this index makes of the car.
func carErrorM(index int) float64 { return 0.5 + map[int]float64{20: 2.5, 20011: 3.5}[index] }

// testFrame is frame 100+index of a drive along x at 10 m/s and 10 Hz, behind a car whose pixels are the left quarter of the image.
// Each kind of picture has one colour. The PSNR dips at index 7 and, less deeply, at 8 and 30001. Indices 11 to 13 are invalid, and 33 to 36 foggy.
func testFrame(index int) *Frame {
	x := startX + float64(index)
	frame := &Frame{PSNR: math.NaN(), Frame: &replay.Frame{
		Record: actorlog.Record{
			Frame: 100 + index, StampS: float64(index) / 10, EgoFutures: mover(0, "", x, 0).Futures, RangeM: 42,
			Camera: geom.Pose{R: geom.BodyFromOptical().R, T: geom.V(x, 0, 1.6)}.Rows(),
			Actors: []actorlog.Actor{mover(carID, "car", x+20, -3)},
		},
		Camera: testCamera, Real: flat(120, 120, 120),
		InverseDepth: slices.Repeat([]float32{1.0 / 8}, testWidth*testHeight),
		InstanceID:   slices.Repeat(append(slices.Repeat([]uint8{1}, testWidth/4), make([]uint8, testWidth*3/4)...), testHeight),
	}}
	frame.InstanceID[testWidth*testHeight-1] = actor.EgoBody
	switch record := &frame.Record; {
	case index == 0:
		record.Lost, record.Faults = true, []string{"starting"}
		return frame
	case index >= 11 && index <= 13:
		record.Lost, record.Faults = true, []string{"images_frozen", markup}
	case index >= 33 && index <= 36:
		record.Faults = []string{"low_visibility"}
	}
	if index >= 10 {
		errorM := carErrorM(index - 10)
		frame.Outcomes = []Outcome{{FramesAgo: 10, ID: carID, DtS: 1, Seen: [2]float64{x + 20, -3 - errorM}, ErrorM: errorM, ConstantVelocityM: 0.25}}
	}
	frame.Predictions = []replay.Prediction{
		{Horizon: 1, Predicted: rendering(150, 150, 150), Given: rendering(0, 0, 200)},
		{Horizon: 3, Predicted: rendering(0, 200, 0), Given: rendering(200, 0, 0)},
	}
	frame.PSNR = 20 + float64(index)/hourFrames - map[int]float64{7: 9, 8: 8, 30001: 7}[index]
	frame.Values = map[string]float64{"psnr": frame.PSNR}
	return frame
}

// withCrowd adds a dozen walkers in a bunch, and one at each edge of the image.
func withCrowd(frame *Frame) {
	x := frame.Record.Camera[3]
	for i := range 12 {
		frame.Record.Actors = append(frame.Record.Actors, mover(uint32(100+i), "pedestrian", x+15+0.3*float64(i), 0.2*float64(i)))
	}
	frame.Record.Actors = append(frame.Record.Actors, mover(200, "motorcycle", x+10, 12), mover(201, "motorcycle", x+10, -12))
}

// withGrid adds a grid that is free on the ego's left, occupied on its right, and unknown from 20 m ahead.
func withGrid(frame *Frame) {
	column := func(value int8) []int8 { return append(slices.Repeat([]int8{value}, 3), -1, -1) }
	frame.Grid = &msgs.OccupancyGrid{
		Info: msgs.MapMetaData{Resolution: 20, Width: 5, Height: 2, Origin: convert.PoseMsg(geom.Translation(geom.V(frame.Record.Camera[3]-40, -20, 0)))},
		Data: append(column(100), column(0)...),
	}
}

var rigDegrees = []struct {
	name    string
	degrees float64
}{{"back", 180}, {"front_left", 45}, {"front_right", -45}, {"left", 90}, {"right", -90}}

// withRig adds five cameras that see the greys 40, 50 and so on, and predict 200. The last gives no image at index 21, nor the front one at 22.
func withRig(frame *Frame) {
	frame.CameraName, frame.Stale = "front", frame.Record.Frame == 122
	for i, camera := range rigDegrees {
		pose, grey := frame.Record.WorldFromCamera(), uint8(40+10*i)
		pose.R = geom.Euler(0, 0, camera.degrees*math.Pi/180).Mul(pose.R)
		view := replay.OtherView{Name: camera.name, Camera: testCamera, WorldFromCamera: pose}
		if camera.name != "right" || frame.Record.Frame != 121 {
			view.Real, view.Predictions = flat(grey, grey, grey), []replay.Prediction{{Horizon: 1, Predicted: rendering(200, 200, 200)}}
		}
		frame.Others = append(frame.Others, view)
	}
}

func build(frames int, changes ...func(*Frame)) *Builder {
	b := NewBuilder(Plan{Frames: frames, Predictions: 4})
	for index := range frames {
		frame := testFrame(index)
		for _, change := range changes {
			change(frame)
		}
		b.Add(frame)
	}
	return b
}

const markup = `</script><img src=x onerror="document.title='run'">&amp;`

func write(t *testing.T, b *Builder) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.html")
	err := b.Write(path, Summary{
		Title: markup, Facts: []string{markup}, Notice: markup, Faults: []string{markup},
		Tiles: Tiles{{Label: markup, Unit: markup, Beside: markup}, {Label: markup, Better: Lower, Value: 1, Baseline: &Baseline{Name: markup}}},
		Plots: []Plot{
			{Title: markup, Lines: []Line{{Key: "psnr", Label: markup}}}, {Title: "empty", Lines: []Line{{Key: "none"}}},
			{Title: "Error", FromZero: true, Lines: []Line{{Key: ActorErrorKey}}},
		},
		Tables: []Table{{Title: markup, Header: []string{markup}, Rows: [][]string{{markup}}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return path
}
