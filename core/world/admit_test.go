package world_test

import (
	"testing"

	"gswam/core/actor"
	"gswam/core/internal/boxes"
	"gswam/core/world"
	"gswam/core/world/scene"
)

var (
	camera = boxes.Rig.Resized(155, 47)
	limits = scene.Limits{MemoryBytes: 64 << 20, FineShare: 0.3, SceneSteps: 1}
)

func TestWhichFramesEnterTheMap(t *testing.T) {
	w := world.New(limits, nil, nil)
	for _, frame := range []struct {
		name                     string
		stampS                   float64
		epoch                    uint32
		invalid, admitted, reset bool
	}{
		{name: "the first", invalid: true, admitted: true, reset: true},
		{name: "a valid one", stampS: 0.1, admitted: true},
		{name: "an invalid one", stampS: 0.2, invalid: true},
		{name: "after a short outage", stampS: 0.3, admitted: true},
		{name: "a slow camera's", stampS: 2, admitted: true},
		{name: "in a long outage", stampS: 3.1, invalid: true},
		{name: "after it", stampS: 3.2, admitted: true, reset: true},
		{name: "a new epoch's first", stampS: 3.3, epoch: 1, invalid: true, admitted: true, reset: true},
	} {
		o := &scene.Observation{StampS: frame.stampS, Epoch: frame.epoch, Invalid: frame.invalid}
		if admitted := w.Admit(o); admitted != frame.admitted || o.Reset != frame.reset {
			t.Errorf("%s: admitted %v, reset %v", frame.name, admitted, o.Reset)
		}
	}
}

func TestAWithheldFrameDoesNotLoseItsReset(t *testing.T) {
	w := world.New(limits, nil, nil)
	for n, wantReset := range []bool{true, false, false, true, false} {
		o := boxes.Observe(boxes.Road(), camera, boxes.CameraAt(0), float64(n), nil)
		o.Epoch = uint32(min(n/2, 1))
		w.Admit(o)
		if withheld := n == 2; !withheld && w.Update(o).Reset != wantReset {
			t.Errorf("frame %d: want reset %v", n, wantReset)
		}
	}
}

func TestDirtStaysInPlaceWhileTheMapIsRefinedAndGoesWhenItIsWiped(t *testing.T) {
	refining := limits
	refining.RefineSteps = 4
	w, dirt := world.New(refining, nil, nil), 30*camera.Width+40
	for n := range 4 {
		o := boxes.Observe(boxes.Road(), camera, boxes.CameraAt(float64(n)), 0.1*float64(n), nil)
		dirty := n < 3
		for i := 0; dirty && i < 81; i++ {
			o.InstanceID[dirt+(i/9-4)*camera.Width+i%9-4] = actor.EgoBody
		}
		w.Admit(o)
		w.Update(o)
		given := w.Forecast(o, nil).Render(scene.Request{Camera: camera, WorldFromCamera: boxes.CameraAt(float64(n) + 2), AheadS: 0.2})
		if (given.Actor[dirt] == scene.EgoBodyID) != dirty || given.Actor[dirt+8] != scene.StaticID {
			t.Errorf("frame %d shows %d at the dirt and %d beside it", n, given.Actor[dirt], given.Actor[dirt+8])
		}
	}
}
