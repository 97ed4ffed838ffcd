package occupancy_test

import (
	"math"
	"slices"
	"testing"

	"gswam/core/geom"
	"gswam/core/world/occupancy"
)

func cellAt(grid *occupancy.Grid, x, y float64) occupancy.Cell {
	at, _ := grid.Map().Index(geom.V(x, y, 0))
	return grid.Map().Cell(at)
}

// ahead returns the clearance of the car, from where frameOf has it for a camera at x, driving straight on.
func ahead(grid *occupancy.Grid, x, lengthM float64) occupancy.Clearance {
	return sweep(grid, car, occupancy.Place{X: x - 1}, occupancy.Place{X: x - 1 + lengthM})
}

func TestAVehicleThatHasStoodForLongCanPullAway(t *testing.T) {
	grid, frame := gridOf(), frameOf(look(0, 0))
	for ; frame.StampS < 20; frame.StampS += 2 {
		if grid.Add(frame); ahead(grid, 0, 20).State() != occupancy.Free {
			t.Fatalf("after %v s: %+v", frame.StampS, ahead(grid, 0, 20))
		}
	}
	strip, road := cellAt(grid, 4, 0), cellAt(grid, 12, 0)
	if strip.Marks != occupancy.Inferred || road.Marks != 0 || strip.Probability < 5*road.Probability {
		t.Errorf("the blind strip is %+v, and the road in view %+v", strip, road)
	}
	strict := occupancy.DefaultSettings()
	strict.BlindHeightM = 0
	grid = occupancy.New(strict)
	if grid.Add(frame); ahead(grid, 0, 20).State() != occupancy.Unknown {
		t.Errorf("with nothing inferred: %+v", ahead(grid, 0, 20))
	}
}

func TestWhatSinksIntoTheBlindStripIsRemembered(t *testing.T) {
	box := board{8.1, -0.3, 0.3, 0, 0.5, 0}
	grid := gridOf(look(0, 0, box))
	for range 10 {
		add(grid, look(4.5, 0, box))
	}
	expect(t, grid, "a box below the view", 8.1, 0, occupancy.Occupied)

	for heightM, want := range map[float64]occupancy.State{0.45: occupancy.Unknown, 1.7: occupancy.Free} {
		grid, frame := gridOf(), frameOf(look(0, 0))
		frame.Actors = []occupancy.Actor{mover(1, 3.3, 0, 0, 1)}
		frame.Actors[0].SizeM = geom.V(0.3, 0.3, heightM)
		grid.Add(frame)
		for range 4 {
			add(grid, look(0, 0))
		}
		expect(t, grid, "where a walker's track ended", 3.3, 0, want)
	}
}

func TestOverhangsBlockTheWayAllThroughTheApproach(t *testing.T) {
	for name, thing := range map[string]board{
		"a boom": {20.1, -3, 3, 1, 1.1, 0}, "a trailer": {20.1, -6, 6, 1.1, 4, 0}, "a plain trailer": {20.1, -6, 6, 1.1, 4, blank},
	} {
		grid := gridOf()
		for n := range 17 {
			x, seen := float64(n), thing
			if n%3 == 2 { // Stereo loses it now and then.
				seen.owner = blank
			}
			add(grid, look(x, 0, seen))
			if c := ahead(grid, x, 25-x); c.State() == occupancy.Free || thing.owner == 0 && x >= 5 && c.State() != occupancy.Occupied {
				t.Errorf("%s from %v m: %+v", name, 20-x, c)
			}
		}
		if c := cellAt(grid, 20.1, 0.1); thing.owner == 0 && (c.Marks != occupancy.Overhang || math.Abs(c.LowM-thing.fromZ) > 0.1) {
			t.Errorf("%s is %+v", name, c)
		}
	}
	boom := board{13.1, -3, 3, 1, 1.1, 0}
	grid := gridOf(slices.Concat(slices.Repeat([]occupancy.View{look(0, 0, boom)}, 5), slices.Repeat([]occupancy.View{look(0, 0)}, 4))...)
	expect(t, grid, "a boom that has lifted", 13.1, 0, occupancy.Free)
}

func TestAKerbIsMarkedAndFree(t *testing.T) {
	view := look(0, 0)
	pose := view.WorldFromCamera
	for at := range view.InverseDepth { // The pavement is 0.12 m high, to the left of y = 3.
		ray := pose.R.Apply(camera.Ray(float64(at%camera.Width), float64(at/camera.Width)))
		if depthM := 1 / float64(view.InverseDepth[at]); ray.Z < 0 && ray.Y*depthM > 3 {
			view.InverseDepth[at] = float32(1 / max(3/ray.Y, -1.48/ray.Z))
		}
	}
	grid, marked := gridOf(view, view, view), 0
	for at := range grid.Map().Side * grid.Map().Side {
		if c, p := grid.Map().Cell(at), grid.Map().Centre(at); c.Marks&occupancy.Kerb != 0 {
			if marked++; math.Abs(p.Y-3) > 0.35 || c.State != occupancy.Free {
				t.Fatalf("a kerb at %v: %+v", p, c)
			}
		}
	}
	if marked < 20 {
		t.Errorf("%d cells of kerb, along 10 m", marked)
	}
}

func TestTheReachFollowsTheSpeedAndTheRig(t *testing.T) {
	for _, c := range []struct{ speed, rigM, freeM, unknownM float64 }{{0, 60, 28, 32}, {12, 60, 42, 50}, {30, 45, 40, 47}, {30, 120, 75, 125}} {
		grid, frame := gridOf(), frameOf(look(0, 0))
		frame.Velocity.X, frame.Views[0].RangeM = c.speed, c.rigM
		grid.Add(frame)
		expect(t, grid, "within reach", c.freeM, 0, occupancy.Free)
		expect(t, grid, "beyond it", c.unknownM, 0, occupancy.Unknown)
	}
}

func surround() (views []occupancy.View) {
	for n := range 6 { // Two of them lie on their sides, and one is upside down.
		body := geom.Pose{R: geom.Euler(0, 0.05, float64(n)*math.Pi/3).Mul(geom.Euler([...]float64{0, 0, 1.57, 3.14, -1.57, 0}[n], 0, 0)), T: geom.V(0, 0, 1.6)}
		views = append(views, lookFrom(body, 0, board{-12.1, -1, 1, 0, 2, 0}))
	}
	return views
}

func TestEachCameraOfARigKeepsItsOwnSector(t *testing.T) {
	grid, frame := gridOf(), frameOf(surround()...)
	sector := func(n int, want occupancy.State) {
		t.Helper()
		sin, cos := math.Sincos(float64(n) * math.Pi / 3)
		expect(t, grid, "a sector", 10*cos, 10*sin, want)
	}
	grid.Add(frame)
	for n := range 6 {
		sector(n, occupancy.Free)
	}
	expect(t, grid, "the wall behind", -12.1, 0, occupancy.Occupied)

	frame.Views[0].InverseDepth, frame.Views[1].RangeM, frame.StampS = nil, 0, 0.2
	grid.Add(frame)
	sector(0, occupancy.Free) // It is only slow.
	sector(1, occupancy.Unknown)
	frame.StampS = 0.6
	grid.Add(frame)
	sector(0, occupancy.Unknown)
	sector(2, occupancy.Free)
}

func TestAMapNeverChangesAndKnowsItsAge(t *testing.T) {
	grid := gridOf(look(0, 0))
	first, later := grid.Map(), frameOf(look(20, 0, board{30.1, -1, 1, 0, 2, 0}))
	later.StampS = 2
	grid.Add(later)
	if first.At(geom.V(25, 0, 0)) != occupancy.Free || first.At(geom.V(30.1, 0, 0)) == occupancy.Occupied {
		t.Error("a later frame changed the first map")
	}
	if old, fresh, never := cellAt(grid, 10, 0), cellAt(grid, 28, 0), cellAt(grid, 10, 30); old.AgeS != 2 || fresh.AgeS != 0 || !math.IsInf(never.AgeS, 1) || never.Probability != 0.5 {
		t.Errorf("old: %+v; fresh: %+v; never seen: %+v", old, fresh, never)
	}
}

func BenchmarkAddSixCameras(b *testing.B) {
	grid, frame := gridOf(), frameOf(surround()...)
	for b.Loop() {
		grid.Add(frame)
	}
}
