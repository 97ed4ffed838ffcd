package suite_test

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"gswam/core/geom"
	"gswam/core/world/mapfile"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/nodes/bus"
)

func (r *rig) ask(request *msgs.WhatIfRequest) *msgs.WhatIfResponse {
	return must(r.Call("gswam/what_if", request)).(*msgs.WhatIfResponse)
}

func move(dt, x, y float64) msgs.Action {
	return msgs.Action{Dt: dt, Transform: convert.TransformMsg(geom.Translation(geom.V(x, y, 0)))}
}

// straightOn asks about one second at a speed.
func straightOn(actions *msgs.ActorActions, speed float64, frameDt ...float64) *msgs.WhatIfRequest {
	return &msgs.WhatIfRequest{Header: actions.Header, FrameDt: frameDt, Ego: msgs.Actor{Pose: actions.Ego.Pose, Actions: []msgs.Action{move(0.5, speed/2, 0), move(1, speed, 0)}}}
}

// difference returns the mean absolute difference of two images.
func difference(a, b []uint8) (sum float64) {
	for i := range a {
		sum += math.Abs(float64(a[i]) - float64(b[i]))
	}
	return sum / float64(len(a))
}

func cellAt(grid *msgs.OccupancyGrid, p geom.Vec3) int8 {
	p = p.Sub(convert.Pose(grid.Info.Origin).T).Scale(1 / float64(grid.Info.Resolution))
	return grid.Data[int(p.Y)*int(grid.Info.Width)+int(p.X)]
}

func float32At(data []byte, index int) float64 {
	return float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*index:])))
}

// What-if refuses old frames, so its tests run on a clock that a slow machine cannot move.
func TestWhatIf(t *testing.T) { synctest.Test(t, testWhatIf) }

func testWhatIf(t *testing.T) {
	r := newRig(t, defaults)
	if reply := r.ask(&msgs.WhatIfRequest{}); reply.Success || !strings.Contains(reply.Message, "no frame") {
		t.Errorf("before any frame: %+v", reply)
	}
	if reply := r.ask(straightOn(r.tell(0, 2), 5)); reply.Least.State != msgs.ClearanceFree {
		t.Errorf("pulling away through the blind strip: %+v", reply.Least)
	}
	now := r.tell(2, 13)
	if len(now.Actors) != 1 {
		t.Fatalf("%d actors, want the car ahead", len(now.Actors))
	}
	ahead := now.Actors[0]
	gapM := convert.Pose(now.Ego.Pose).Inverse().Apply(convert.Pose(ahead.Pose).T).X

	if reply := r.ask(straightOn(now, 3)); reply.Least.State != msgs.ClearanceFree || reply.Least.NearestActor != ahead.ID || len(reply.Steps) != 2 {
		t.Errorf("slowing down in the lane: %+v", reply)
	}
	swerve := straightOn(now, 8)
	swerve.Ego.Actions[1] = move(1, 12, -12)
	if reply := r.ask(swerve); reply.Least.State != msgs.ClearanceCollision || reply.Least.ToStatic != 0 || reply.Least.Dt != 1 {
		t.Errorf("into the houses: %+v", reply)
	}
	if reply := r.ask(straightOn(now, -15)); reply.Least.State != msgs.ClearanceUnknown {
		t.Errorf("backwards, past where the drive began: %+v", reply.Least)
	}

	closing := straightOn(now, gapM-1, 1)
	drivesOn := r.ask(closing)
	closing.Actors = []msgs.Actor{{ID: ahead.ID, Pose: ahead.Pose, Actions: []msgs.Action{move(1, 0, 0)}}}
	stops := r.ask(closing)
	if drivesOn.Least.ToActors <= 0 || stops.Least.ToActors != 0 || difference(drivesOn.Frames[0].Data, stops.Frames[0].Data) == 0 {
		t.Errorf("if the car ahead drives on: %+v; if it stops: %+v", drivesOn.Least, stops.Least)
	}

	// Asked from the frame before, as a planner is that is ahead of the map or behind it.
	next, before := drive()[13], r.actions[11]
	truly := straightOn(before, trueSpeed(12), 0.2)
	reply, standing := r.ask(truly), r.ask(straightOn(before, 0, 0.2))
	if got, still := difference(reply.Frames[0].Data, next.Left.Pix), difference(standing.Frames[0].Data, next.Left.Pix); got > 0.7*still || reply.Frames[0].Header != r.header("left", 13) {
		t.Errorf("the frame %v is off by %v at the true speed, and by %v standing", reply.Frames[0].Header, got, still)
	}
	road := 130*next.Left.Width + 200
	if got := float32At(reply.Depths[0].Data, road); math.Abs(got/float64(next.DepthM[road])-1) > 0.1 {
		t.Errorf("the road is %v m deep, want %v", got, next.DepthM[road])
	}
	back := straightOn(now, 0, 1)
	back.Ego.Actions[1].Transform = convert.TransformMsg(geom.Pose{R: geom.Euler(0, 0, 3)})
	if got := float32At(r.ask(back).Depths[0].Data, 20*next.Left.Width+248); !math.IsNaN(got) {
		t.Errorf("what was never seen is %v m deep", got)
	}

	for want, spoil := range map[string]func(*msgs.WhatIfRequest){
		"must be \"odom\"":      func(q *msgs.WhatIfRequest) { q.Header.FrameID = "map" },
		"recent":                func(q *msgs.WhatIfRequest) { q.Header.Stamp.Sec -= 9 },
		"0 actions":             func(q *msgs.WhatIfRequest) { q.Ego.Actions = nil },
		"action 1 has dt 0.5":   func(q *msgs.WhatIfRequest) { q.Ego.Actions[1].Dt = 0.5 },
		"action 0 has dt NaN":   func(q *msgs.WhatIfRequest) { q.Ego.Actions[0].Dt = math.NaN() },
		"not finite":            func(q *msgs.WhatIfRequest) { q.Ego.Pose.Position.X = math.Inf(1) },
		"m long":                func(q *msgs.WhatIfRequest) { q.Ego.Actions[1] = move(1, 1e6, 0) },
		"actor 99 is not being": func(q *msgs.WhatIfRequest) { q.Actors = []msgs.Actor{{ID: 99}} },
		"frame_dt":              func(q *msgs.WhatIfRequest) { q.FrameDt = make([]float64, 11) },
		"footprint":             func(q *msgs.WhatIfRequest) { q.Footprint.Points = make([]msgs.Point32, 2) },
	} {
		request := straightOn(now, 5)
		spoil(request)
		if reply := r.ask(request); reply.Success || reply.Least.State != msgs.ClearanceUnknown || !strings.Contains(reply.Message, want) {
			t.Errorf("got %q, want %q", reply.Message, want)
		}
	}
}

func TestTheMapAsGridPointsAndFile(t *testing.T) {
	r := newRig(t, defaults)
	var grid *msgs.OccupancyGrid
	var clouds []*msgs.PointCloud2
	check(bus.On(r.Node(), "gswam/map/grid", func(m *msgs.OccupancyGrid) { grid = m }))
	check(bus.On(r.Node(), "gswam/map/points", func(m *msgs.PointCloud2) { clouds = append(clouds, m) }))
	now := r.tell(0, 12)
	ego := convert.Pose(now.Ego.Pose)
	got := []int8{cellAt(grid, ego.Apply(geom.V(5, 0, 0))), cellAt(grid, convert.Pose(now.Actors[0].Pose).T), cellAt(grid, ego.Apply(geom.V(-20, 0, 0)))}
	if !slices.Equal(got, []int8{0, 100, -1}) || math.Abs(grid.Info.Origin.Position.Z) > 0.3 {
		t.Errorf("the lane, the car ahead and the road behind are %v, at height %v", got, grid.Info.Origin.Position.Z)
	}

	if len(clouds) != 2 {
		t.Fatalf("%d clouds in 1.1 s", len(clouds))
	}
	var heights []float64 // of the lane just ahead
	for i := range int(clouds[1].Width) {
		if p := ego.Inverse().Apply(geom.V(float32At(clouds[1].Data, 4*i), float32At(clouds[1].Data, 4*i+1), 0)); math.Hypot(p.X-7, p.Y) < 1 {
			heights = append(heights, math.Abs(float32At(clouds[1].Data, 4*i+2)))
		}
	}
	if len(heights) < 100 || slices.Max(heights) > 0.3 {
		t.Errorf("the lane's points are at the heights %v", heights)
	}

	saved := must(r.Call("gswam/save_map", &msgs.TriggerRequest{})).(*msgs.TriggerResponse)
	file := must(mapfile.Open(saved.Message))
	defer file.Close()
	if miss := difference(must(file.Draw(0)).Colour.Pix, drive()[11].Left.Pix); miss > 8 {
		t.Errorf("the saved map is off by %v grey levels", miss)
	}
}
