package suite_test

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/world/mapfile"
	"gswam/core/world/scene"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/nodes/bus"
)

// blackout makes an observation that of an invalid frame, whose depth would put a wall 3 m ahead.
func blackout(o *msgs.Observation) {
	o.Tracks.Valid, o.Tracks.RangeM, o.Tracks.Faults, o.Tracks.Actors = false, 0, []string{"no_depth"}, nil
	o.Colour, o.Owner, o.InverseDepth = make([]uint8, len(o.Colour)), make([]uint8, len(o.Owner)), slices.Repeat([]float32{1.0 / 3}, len(o.Owner))
}

func count(cells []int8, state int8) (found int) {
	for _, cell := range cells {
		if cell == state {
			found++
		}
	}
	return found
}

// watchGrid returns the message that always holds the newest grid.
func (r *rig) watchGrid() *msgs.OccupancyGrid {
	grid := new(msgs.OccupancyGrid)
	check(bus.On(r.Node(), "gswam/map/grid", func(m *msgs.OccupancyGrid) { *grid = *m }))
	return grid
}

func TestWhatIfRefusesOldAndInvalidFrames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, defaults) // Its stamps are on another clock than the node's.
		expect := func(when string, actions *msgs.ActorActions, refusal string) {
			t.Helper()
			reply := r.ask(straightOn(actions, 1))
			if reply.Success != (refusal == "") || !strings.Contains(reply.Message, refusal) {
				t.Errorf("%s: got %v and %q, want %q", when, reply.Success, reply.Message, refusal)
			}
		}
		now := r.tell(0, 2)
		time.Sleep(time.Second)
		expect("a second later", now, "")
		time.Sleep(9 * time.Second)
		r.skipped = -10 * time.Second
		expect("after the bag and its clock have stopped", now, "arrived 10.0 s ago")
		now = r.tell(2, 3)
		expect("at the next frame", now, "")
		r.skipped += 10 * time.Second
		expect("in a fast simulation", now, "arrived 10.0 s ago")
		expect("in the dark", r.tell(3, 4, blackout), "no_depth: almost no depth can be measured; check")
		now = r.tell(4, 5)
		expect("in the light again", now, "")
		r.publish("gswam/tracks", &msgs.Tracks{Header: r.header("odom", 5), Faults: []string{"no_external_pose"}})
		expect("after a frame without an observation", now, "no_external_pose")
	})
}

func TestAShortOutageKeepsTheMapAndALongOneStartsAfresh(t *testing.T) {
	r := newRig(t, defaults)
	grid, path := r.watchGrid(), filepath.Join(t.TempDir(), "map.gswam")
	check(r.world.RecordMap(path))
	before := r.tell(0, 8)
	behind, free, occupied := convert.Pose(before.Ego.Pose).Apply(geom.V(-2, 0, 0)), count(grid.Data, 0), count(grid.Data, 100)

	r.tell(8, 9, blackout)
	if nowFree, nowOccupied := count(grid.Data, 0), count(grid.Data, 100); nowFree < free*98/100 || math.Abs(float64(nowOccupied-occupied)) > 30 {
		t.Errorf("an invalid frame turns %d free and %d occupied cells into %d and %d", free, occupied, nowFree, nowOccupied)
	}
	r.tell(9, 10)
	if cellAt(grid, behind) != 0 {
		t.Error("after one invalid frame, the road that is now out of view is forgotten")
	}

	occupied = count(grid.Data, 100)
	r.start.Sec++
	r.tell(10, 12, blackout)
	if nowFree, nowOccupied := count(grid.Data, 0), count(grid.Data, 100); nowFree > 0 || nowOccupied < occupied*8/10 {
		t.Errorf("in a long outage %d cells are free, and %d of %d still occupied", nowFree, nowOccupied, occupied)
	}
	now := r.tell(12, 13)
	if ahead := convert.Pose(now.Ego.Pose).Apply(geom.V(9, 0, 0)); cellAt(grid, behind) != -1 || cellAt(grid, ahead) != 0 {
		t.Errorf("after a long outage, the road out of view is %d and the road in view %d", cellAt(grid, behind), cellAt(grid, ahead))
	}

	check(r.world.Close())
	file := must(mapfile.Open(path))
	defer file.Close()
	oldestS := func(frame int) float64 {
		layers := must(file.Snapshot(must(file.At(frame)), nil)).Bodies[0].Layers
		return slices.MinFunc(layers, func(a, b *scene.Layer) int { return cmp.Compare(a.BornS, b.BornS) }).BornS
	}
	if oldestS(9) > 0.15 || oldestS(12) < 2 {
		t.Errorf("the oldest splats are from %v s after the short outage, and from %v s after the long one", oldestS(9), oldestS(12))
	}
	if miss := difference(must(file.Draw(8)).Colour.Pix, drive()[8].Left.Pix); miss > 15 {
		t.Errorf("the invalid frame, drawn from its neighbours, is off by %v grey levels", miss)
	}
}

const bonnetRow = 125

// bonnet paints the last rows magenta, and gives them to the ego body at a depth of 1 m.
func bonnet(o *msgs.Observation) {
	o.Colour = slices.Clone(o.Colour)
	for at := bonnetRow * int(o.Camera.Width); at < len(o.Owner); at++ {
		o.Owner[at], o.InverseDepth[at] = actor.EgoBody, 1
		copy(o.Colour[3*at:], []uint8{200, 0, 200})
	}
}

func isBonnet(r, g, b uint8) bool { return r > 180 && g < 20 && b > 180 }

func expectBonnet(t *testing.T, what string, colour []uint8) {
	t.Helper()
	wrong, width := 0, town.Rig().Width
	for at := range len(colour) / 3 {
		row := at / width
		if edge := row > bonnetRow-4 && row < bonnetRow+4; !edge && isBonnet(colour[3*at], colour[3*at+1], colour[3*at+2]) != (row >= bonnetRow) {
			wrong++
		}
	}
	if wrong > 0 {
		t.Errorf("in %s, %d pixels wrongly show or lack the bonnet", what, wrong)
	}
}

func TestTheEgoBodyIsDrawnFixedToTheCameraAndIsNoPartOfTheWorld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, defaults)
		grid, path := r.watchGrid(), filepath.Join(t.TempDir(), "map.gswam")
		var future *msgs.Image
		var cloud *msgs.PointCloud2
		check(bus.On(r.Node(), "gswam/future/h3/image", func(m *msgs.Image) { future = m }))
		check(bus.On(r.Node(), "gswam/map/points", func(m *msgs.PointCloud2) { cloud = m }))
		check(r.world.RecordMap(path))
		now := r.tell(0, 12, bonnet)
		check(r.world.Close())
		file := must(mapfile.Open(path))
		defer file.Close()
		saved := must(mapfile.Open(must(r.Call("gswam/save_map", &msgs.TriggerRequest{})).(*msgs.TriggerResponse).Message))
		defer saved.Close()

		turning := straightOn(now, 3, 1)
		turning.Ego.Actions[1].Transform.Rotation = convert.TransformMsg(geom.Pose{R: geom.Euler(0, 0, 0.2)}).Rotation
		reply, moment := r.ask(turning), must(file.At(6))
		expectBonnet(t, "a predicted frame", future.Data)
		expectBonnet(t, "a what-if frame", reply.Frames[0].Data)
		expectBonnet(t, "a past frame", must(file.Draw(6)).Colour.Pix)
		expectBonnet(t, "a recorded prediction", must(file.Render(moment, moment.Request(3))).Colour.Pix)
		expectBonnet(t, "a saved map", must(saved.Draw(0)).Colour.Pix)

		depthM := float32At(reply.Depths[0].Data, 140*town.Rig().Width)
		if reply.Least.State == msgs.ClearanceCollision || !math.IsNaN(depthM) || cellAt(grid, convert.Pose(now.Ego.Pose).Apply(geom.V(2, 0, 0))) == 100 {
			t.Errorf("the bonnet is %v m deep, or an obstacle: %+v", depthM, reply.Least)
		}
		for point := range slices.Chunk(cloud.Data, int(cloud.PointStep)) {
			if isBonnet(point[14], point[13], point[12]) {
				t.Fatal("the point cloud has the bonnet")
			}
		}
		exported, _ := must(file.Snapshot(moment, nil)).Flatten(scene.Request{Camera: moment.Camera, WorldFromCamera: moment.WorldFromCamera})
		for one := range exported {
			mean := geom.V(float64(one.Mean[0]), float64(one.Mean[1]), float64(one.Mean[2]))
			if mean.Sub(moment.WorldFromCamera.T).Norm() < 1.5 {
				t.Fatalf("the export has a splat at %v, beside the camera", mean)
			}
		}
	})
}
