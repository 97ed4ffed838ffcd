package occupancy_test

import (
	"image"
	"testing"

	"gswam/core/actor"
	"gswam/core/world/occupancy"
)

// spoiled returns a view of an empty road, after change has been called with each pixel of a rectangle.
func spoiled(pixels image.Rectangle, change func(v *occupancy.View, at int)) occupancy.View {
	view := look(0, 0)
	for y := pixels.Min.Y; y < pixels.Max.Y; y++ {
		for x := pixels.Min.X; x < pixels.Max.X; x++ {
			change(&view, y*camera.Width+x)
		}
	}
	return view
}

func fill(v *occupancy.View, at int) { v.Measured[at] = 0 }

func TestNothingIsFreeBehindAHoleOrAReadingThatIsTooClose(t *testing.T) {
	centre := image.Rect(240, 40, 380, 150) // It hides the lane from 7.5 m on.
	hole := spoiled(centre, fill)
	tooClose := spoiled(centre, func(v *occupancy.View, at int) { v.InverseDepth[at] = 1 / 0.1 })
	for name, grid := range map[string]*occupancy.Grid{
		"behind a hole": gridOf(hole), "behind a new hole": gridOf(look(0, 0), hole),
		"behind something too close": gridOf(tooClose), "behind something newly too close": gridOf(look(0, 0), tooClose),
	} {
		for x := 8.0; x < 30; x += 0.2 {
			expect(t, grid, name, x, 0, occupancy.Unknown)
		}
		expect(t, grid, "beside and "+name, 12, 5, occupancy.Free)
	}
	expect(t, gridOf(tooClose), "what is too close", 0.1, 0.01, occupancy.Occupied)
}

func TestShortGapsInTheGroundAreBridged(t *testing.T) {
	const rowAt10M, rowAt14M = 129, 113
	short := gridOf(spoiled(image.Rect(0, rowAt10M-3, camera.Width, rowAt10M+1), fill))
	wide := gridOf(spoiled(image.Rect(0, rowAt14M, camera.Width, rowAt10M), fill))
	for x := 7.0; x < 20; x += 0.1 {
		expect(t, short, "the lane with a short gap", x, 0, occupancy.Free)
	}
	expect(t, wide, "a wide gap", 12, 0, occupancy.Unknown)
	expect(t, wide, "the measured road beyond it", 16, 0, occupancy.Free)
}

func TestFilledPixelsAndTheEgoBodyAreNoObstacles(t *testing.T) {
	grid := gridOf(spoiled(image.Rect(280, 60, 340, 120), func(v *occupancy.View, at int) { v.InverseDepth[at], v.Measured[at] = 1/10.1, 0 }))
	expect(t, grid, "a filled blob", 10.1, 0, occupancy.Unknown)
	bonnet := spoiled(image.Rect(0, 120, camera.Width, camera.Height), func(v *occupancy.View, at int) {
		v.InverseDepth[at], v.InstanceID[at] = 1/1.1, actor.EgoBody
	})
	grid = gridOf(look(0, 0), bonnet)
	expect(t, grid, "the bonnet", 0.9, 0.5, occupancy.Free)
	expect(t, grid, "the road that has passed under it", 8, 0, occupancy.Free)
}

func TestNothingIsFreeBeyondTheRange(t *testing.T) {
	wall := board{15.1, 2, 5, 0, 2, 0}
	fog, blind := look(0, 0, wall), look(20, 0)
	fog.RangeM, blind.RangeM = 12, 0
	for _, grid := range []*occupancy.Grid{gridOf(fog), gridOf(look(0, 0, wall), fog)} {
		expect(t, grid, "the lane within range", 11.5, 0, occupancy.Free)
		expect(t, grid, "the lane beyond it", 12.3, 0, occupancy.Unknown)
		expect(t, grid, "a wall measured beyond it", 15.1, 3, occupancy.Occupied)
	}
	grid := gridOf(look(0, 0), blind)
	for x := 20.6; x < 50; x += 0.2 {
		expect(t, grid, "the lane with no range", x, 0, occupancy.Unknown)
	}
}

func TestFreeSpaceExpiresAndObstaclesStay(t *testing.T) {
	grid, later := gridOf(look(0, 0, board{15.1, 2, 5, 0, 2, 0})), frameOf(look(20, 0))
	later.StampS = 4
	grid.Add(later)
	expect(t, grid, "the lane seen 4 s ago", 10, 0, occupancy.Free)
	later.StampS = 30
	grid.Add(later)
	expect(t, grid, "the lane seen 30 s ago", 10, 0, occupancy.Unknown)
	expect(t, grid, "the lane in view", 30, 0, occupancy.Free)
	expect(t, grid, "the wall seen 30 s ago", 15.1, 3, occupancy.Occupied)
}
