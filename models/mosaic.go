package models

import (
	"math"

	"gswam/core/img"
	"gswam/core/perception/inference"
)

// DetectTiles implements inference.ObjectDetector.
func (n *Network) DetectTiles(images []*img.RGB, tiles []inference.Tile) [][]inference.Box2D {
	m := mosaic{tiles: tiles}
	m.width, m.height = n.InputSize()
	// Each network has its own scale of scores, on which the manifest marks the sure ones.
	const faintShare = 0.4
	boxes, threshold := n.detect(m.compose(images), faintShare*n.Threshold), float64(n.Threshold)
	for i := range boxes {
		score := &boxes[i].Score
		if *score < threshold {
			*score *= inference.SureScore / threshold
		} else {
			*score = 1 - (1-*score)*(1-inference.SureScore)/(1-threshold)
		}
	}
	return m.split(boxes)
}

// mosaic is tiles stacked into one input of a network.
type mosaic struct {
	tiles         []inference.Tile
	width, height int
}

// each visits the tiles, each with its first row and the number of its rows in the input.
func (m *mosaic) each(visit func(t *inference.Tile, firstRow, rows int)) {
	row := 0
	for i := range m.tiles {
		t := &m.tiles[i]
		visit(t, row, t.Rows)
		row += t.Rows
	}
}

// compose resamples the tiles from the cameras' images.
func (m *mosaic) compose(images []*img.RGB) *img.RGB {
	const whole, padding = 256, 114
	out := img.NewRGB(m.width, m.height)
	for i := range out.Pix {
		out.Pix[i] = padding
	}
	type tap struct{ first, second uint32 } // the first pixel, and the second one's weight
	tapOf := func(start, scale float64, i, size int) tap {
		place := min(max(start+(float64(i)+0.5)/scale-0.5, 0), float64(size)-1.001)
		return tap{uint32(place), uint32((place - math.Floor(place)) * whole)}
	}
	columns := make([]tap, m.width)
	m.each(func(t *inference.Tile, firstRow, rows int) {
		source := images[t.Camera]
		for x := range columns {
			columns[x] = tapOf(t.Region.Left, t.Scale, x, source.Width)
		}
		for y := range rows {
			down := tapOf(t.Region.Top, t.Scale, y, source.Height)
			upper, lower, row := source.Row(int(down.first)), source.Row(int(down.first)+1), out.Row(firstRow+y)
			for x, across := range columns {
				a, b, pixel := upper[3*across.first:][:6], lower[3*across.first:][:6], row[3*x:][:3]
				for c := range 3 {
					top := uint32(a[c])*(whole-across.second) + uint32(a[c+3])*across.second
					bottom := uint32(b[c])*(whole-across.second) + uint32(b[c+3])*across.second
					pixel[c] = uint8((top*(whole-down.second) + bottom*down.second + whole*whole/2) / (whole * whole))
				}
			}
		}
	})
	return out
}

// split gives each box of the input to the tile that holds its middle.
func (m *mosaic) split(boxes []inference.Box2D) (found [][]inference.Box2D) {
	m.each(func(t *inference.Tile, firstRow, rows int) {
		var own []inference.Box2D
		for _, box := range boxes {
			if _, middle := box.At(0.5, 0.5); middle < float64(firstRow) || middle >= float64(firstRow+rows) {
				continue
			}
			u := func(x float64) float64 { return t.Region.Left + (x+0.5)/t.Scale - 0.5 }
			v := func(y float64) float64 { return t.Region.Top + (y-float64(firstRow)+0.5)/t.Scale - 0.5 }
			box.Rect, box.Mask = inference.Rect{Left: u(box.Left), Top: v(box.Top), Right: u(box.Right), Bottom: v(box.Bottom)}.Intersect(t.Region), nil
			if box.Area() > 0 {
				own = append(own, box)
			}
		}
		found = append(found, own)
	})
	return found
}
