package inference_test

import (
	"math"
	"slices"
	"testing"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/perception/inference"
)

// countingDetector finds nothing, and keeps the tiles of each run.
type countingDetector struct{ runs [][]inference.Tile }

func (*countingDetector) DetectObjects(*img.RGB) []inference.Box2D { return nil }

func (*countingDetector) InputSize() (width, height int) { return 416, 416 }

func (d *countingDetector) DetectTiles(_ []*img.RGB, tiles []inference.Tile) [][]inference.Box2D {
	d.runs = append(d.runs, tiles)
	return make([][]inference.Box2D, len(tiles))
}

func TestOneBudgetCoversEveryCameraOfAnyRig(t *testing.T) {
	const frames, runsPerFrame = 20, 3
	for _, cameras := range []int{1, 2, 6, 12} {
		var images []*img.RGB
		var mounts []inference.Mount
		for i := range cameras {
			images = append(images, img.NewRGB(1, 1))
			mounts = append(mounts, inference.Mount{
				Camera: geom.Camera{Width: 480, Height: 270, Fx: 230, Fy: 230, Cx: 240, Cy: 130}, Ground: geom.Ground{Up: geom.Vec3{Y: -1}, CameraHeightM: 1.8},
				BearingRad: 2 * math.Pi * float64(i) / float64(cameras),
			})
		}
		detector, lastSeen := new(countingDetector), make([]int, cameras)
		searcher := inference.NewSearcher(detector, inference.Schedule{Every: 1})
		for frame := range frames {
			searcher.Begin(images, mounts, 0.1)
			for _, found := range searcher.End() {
				lastSeen[found.Camera] = frame
			}
			if oldest := slices.Min(lastSeen); frame-oldest > 1+cameras/3 {
				t.Fatalf("of %d cameras, one has not been searched since frame %d in frame %d", cameras, oldest, frame)
			}
		}
		if len(detector.runs) > runsPerFrame*frames {
			t.Errorf("%d cameras take %d runs", cameras, len(detector.runs))
		}
		for _, tiles := range detector.runs {
			rows := 0
			for _, tile := range tiles {
				if rows += tile.Rows; rows > 416 || tile.Region.Intersect(inference.Rect{Right: 479.01, Bottom: 269.01}) != tile.Region || !tile.Region.Contains(tile.Region.Left, 130) {
					t.Fatalf("%+v do not fit the input, or miss the horizon", tiles)
				}
			}
		}
	}
}
