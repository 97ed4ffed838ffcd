package occupancy_test

import (
	"slices"
	"testing"

	"gswam/core/geom"
	"gswam/core/world/occupancy"
)

var camera = geom.Camera{Width: 620, Height: 188, Fx: 360, Fy: 360, Cx: 310, Cy: 90}

// board is an upright rectangle across the x axis.
type board struct {
	x, fromY, toY, fromZ, toZ float64
	owner                     uint8
}

// blank is the owner of a board that stereo cannot match.
const blank = 200

// look casts rays from 1.6 m above (x, 0), pitched down a little, at boards and at ground that climbs by grade beyond x = 15.
func look(x, grade float64, boards ...board) occupancy.View {
	return lookFrom(geom.Pose{R: geom.Euler(0, 0.05, 0), T: geom.V(x, 0, 1.6)}, grade, boards...)
}

func lookFrom(body geom.Pose, grade float64, boards ...board) occupancy.View {
	pose, x := body.Mul(geom.BodyFromOptical()), body.T.X
	count := camera.Width * camera.Height
	view := occupancy.View{Camera: camera, WorldFromCamera: pose, RangeM: 60, InverseDepth: make([]float32, count), InstanceID: make([]uint8, count)}
	view.Measured = slices.Repeat([]uint8{1}, count)
	view.Ground = geom.Ground{Up: pose.R.Inverse().Apply(geom.V(0, 0, 1)), CameraHeightM: 1.6}
	for at := range count {
		ray, depth := pose.R.Apply(camera.Ray(float64(at%camera.Width), float64(at/camera.Width))), 1000.0
		for _, hit := range []float64{-1.6 / ray.Z, (1.6 - grade*(x-15)) / (grade*ray.X - ray.Z)} {
			if hit > 0 {
				depth = min(depth, hit)
			}
		}
		for _, b := range boards {
			hit := (b.x - x) / ray.X
			if p := pose.T.Add(ray.Scale(hit)); hit > 0 && hit < depth && p.Y > b.fromY && p.Y < b.toY && p.Z > b.fromZ && p.Z < b.toZ {
				depth, view.InstanceID[at] = hit, b.owner
			}
		}
		if view.InverseDepth[at] = float32(1 / depth); view.InstanceID[at] == blank {
			view.InstanceID[at], view.Measured[at] = 0, 0
		}
	}
	return view
}

// frameOf puts the first view's camera 1 m ahead of a car's origin.
func frameOf(views ...occupancy.View) occupancy.Frame {
	return occupancy.Frame{Views: views, Footprint: car.Moved(geom.Translation(geom.V(views[0].WorldFromCamera.T.X-1, 0, 0)))}
}

var car = occupancy.Rectangle(-1, 3.7, 1.8)

func add(grid *occupancy.Grid, views ...occupancy.View) { grid.Add(frameOf(views...)) }

func gridOf(views ...occupancy.View) *occupancy.Grid {
	grid := occupancy.New(occupancy.DefaultSettings())
	for _, view := range views {
		add(grid, view)
	}
	return grid
}

// mover is a box 2 m square that keeps to one velocity.
func mover(id uint32, x, y, velocityX, velocityY float64) occupancy.Actor {
	return occupancy.Actor{
		Track: occupancy.Track{ID: id, Moving: true, SizeM: geom.V(2, 2, 1.5), Existence: 1},
		Path:  occupancy.Path{{Place: occupancy.Place{X: x, Y: y}}, {TimeS: 1, Place: occupancy.Place{X: x + velocityX, Y: y + velocityY}}},
	}
}

func expect(t *testing.T, grid *occupancy.Grid, what string, x, y float64, want occupancy.State) {
	t.Helper()
	if got := grid.Map().At(geom.V(x, y, 0)); got != want {
		t.Errorf("%s at (%v, %v) is %d, want %d", what, x, y, got, want)
	}
}

func TestOnlyGroundThatWasSeenIsFree(t *testing.T) {
	grid := gridOf()
	view := look(0, 0, board{15.1, 2, 5, 0, 2, 0}, board{20.1, -3.15, -3.05, 0, 1, 0}, board{12.1, -1, 1, 2.3, 4, 0}, board{10.1, -6, -5, 0, 1.8, 1})
	add(grid, view)
	expect(t, grid, "the wall", 15.1, 3, occupancy.Occupied)
	expect(t, grid, "a thin post", 20.1, -3.1, occupancy.Occupied)
	expect(t, grid, "the road before the wall", 14, 3, occupancy.Free)
	expect(t, grid, "the road under a sign", 12.1, 0, occupancy.Free)
	expect(t, grid, "the road behind the wall", 20, 4.5, occupancy.Unknown)
	expect(t, grid, "the road behind an actor", 12, -6.5, occupancy.Unknown)
	expect(t, grid, "the road out of view", 2, 3, occupancy.Unknown)
	expect(t, grid, "the road out of range", 32, 0, occupancy.Unknown)
	if grid.Map().At(geom.V(10.1, -5.5, 0)) == occupancy.Occupied {
		t.Error("an actor entered the static grid")
	}
	for x := 7.0; x < 28; x += 0.1 { // The last row of pixels within range falls a little short of it.
		expect(t, grid, "the lane", x, 0, occupancy.Free)
	}
}

func TestAHillIsNoObstacle(t *testing.T) {
	grid := gridOf()
	add(grid, look(0, 0.07, board{27.1, 1, 3, 0, 1.5, 0}))
	expect(t, grid, "the slope", 28, 0, occupancy.Free)
	expect(t, grid, "a box on it", 27.1, 2, occupancy.Occupied)
}

func TestTheGridScrollsAndClears(t *testing.T) {
	grid := gridOf()
	stays, leaves := board{15.1, 2, 5, 0, 2, 0}, board{15.1, -3, -2, 0, 2, 0}
	for range 5 {
		add(grid, look(0, 0, stays, leaves))
	}
	for x := range 4 {
		if x < 2 {
			expect(t, grid, "what has only just left", 15.1, -2.5, occupancy.Occupied)
		}
		add(grid, look(float64(x), 0, stays))
	}
	expect(t, grid, "what has left", 15.1, -2.5, occupancy.Free)
	add(grid, look(50, 0))
	expect(t, grid, "the wall behind", 15.1, 3, occupancy.Occupied)
	situation := occupancy.NewSituation(grid.Map(), []occupancy.Actor{mover(1, 60, 0, 0, 0)})
	for _, p := range []geom.Vec3{{X: 15.1, Y: 3.1}, {X: 60.1, Y: 0.1}} {
		if at, _ := situation.Index(p); situation.States()[at] != 100 {
			t.Errorf("the raster lacks the obstacle at %v", p)
		}
	}
	setsOff := frameOf(look(50, 0))
	setsOff.Actors = []occupancy.Actor{mover(1, 15, 3, 1, 0)}
	grid.Add(setsOff)
	expect(t, grid, "what became an actor", 15.1, 3, occupancy.Unknown)
	add(grid, look(500, 0))
	add(grid, look(50, 0))
	expect(t, grid, "what scrolled away", 15.1, 4.5, occupancy.Unknown)
}

func BenchmarkAdd(b *testing.B) {
	grid, frame := gridOf(), frameOf(look(0, 0))
	for b.Loop() {
		grid.Add(frame)
	}
}
