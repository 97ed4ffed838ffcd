package models

import (
	"math"
	"testing"

	"gswam/core/img"
	"gswam/core/perception/inference"
)

func TestABoxInAMosaicReturnsToItsCamera(t *testing.T) {
	white := inference.Rect{Left: 119.5, Top: 49.5, Right: 149.5, Bottom: 69.5}
	images := []*img.RGB{img.NewRGB(200, 100), img.NewRGB(200, 100)}
	for i := range images[1].Pix {
		if white.Contains(float64(i/3%200), float64(i/3/200)) {
			images[1].Pix[i] = 255
		}
	}
	m := mosaic{width: 200, height: 200, tiles: []inference.Tile{
		{Camera: 0, Region: inference.Rect{Right: 199, Bottom: 99}, Scale: 1, Rows: 100},
		{Camera: 1, Region: inference.Rect{Left: 100, Top: 40, Right: 199, Bottom: 79}, Scale: 2, Rows: 80},
	}}
	seen := inference.Rect{Left: math.Inf(1), Top: math.Inf(1)}
	for i, level := range m.compose(images).Pix {
		if u, v := float64(i/3%200), float64(i/3/200); level > 128 {
			seen = seen.Union(inference.Rect{Left: u - 0.5, Top: v - 0.5, Right: u + 0.5, Bottom: v + 0.5})
		}
	}
	if got := m.split([]inference.Box2D{{Rect: seen}}); len(got[0]) != 0 || len(got[1]) != 1 || got[1][0].IoU(white) < 0.97 {
		t.Errorf("got %+v, want %v in the second tile", got, white)
	}
}
