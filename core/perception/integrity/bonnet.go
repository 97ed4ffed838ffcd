package integrity

import (
	"math"

	"gswam/core/perception/view"
)

// Without depth, a vehicle at our speed looks as the body does, and paint is too bare and too glossy to tell cell by cell.
// But the body rises from the image's lower edge, and stays well under the horizon. So one outline across the image is fitted.

// firstBonnetRow returns the highest row of cells that a single camera's body may reach.
func (b *EgoBody) firstBonnetRow(pair *view.Pair) int {
	const underHorizon = 0.1 // as a slope
	up, camera := pair.Current.Ground.Up, &pair.Rig.Camera
	return min(max(int(camera.Cy+camera.Fy*(underHorizon-up.Z/up.Y))/cellPx, b.rows/2), 2*b.rows/3)
}

// fitBonnet makes members of the cells under the best outline, which it finds column by column (Viterbi).
func (b *EgoBody) fitBonnet(firstRow int) {
	const changeCost, cellCost, rimGain, stepCost, leastScore = 0.4, 0.02, 0.35, 0.3, 4
	heights := b.rows - firstRow + 1
	best, next, from := make([]float32, heights), make([]float32, heights), make([]int, b.columns*heights)
	for column := range b.columns {
		var covered float32
		for height := range heights {
			var rim float32
			if height > 0 {
				c := &b.cells[(b.rows-height)*b.columns+column]
				covered, rim = covered+min(c.evidence, 1)-changeCost*c.changing-cellCost, rimGain*c.lasting
			}
			next[height] = float32(math.Inf(-1))
			for before, score := range best {
				if score += covered + rim - stepCost*float32((height-before)*(height-before)); score > next[height] {
					next[height], from[column*heights+height] = score, before
				}
			}
		}
		best, next = next, best
	}
	height, fixed := 0, 0
	for h, score := range best {
		if score > best[height] {
			height = h
		}
	}
	b.members = b.members[:0]
	for column := b.columns - 1; column >= 0; column-- {
		for row := b.rows - height; row < b.rows; row++ {
			if b.members = append(b.members, row*b.columns+column); b.cells[row*b.columns+column].evidence >= 1 {
				fixed++
			}
		}
		height = from[column*heights+height]
	}
	// A lane's marking lasts as a rim does, so some cells must have stayed where the road would have flowed.
	if fixed < max(leastScore, len(b.members)/20) {
		b.members = b.members[:0]
	}
	for i := range b.cells {
		b.cells[i].member = false
	}
	for _, i := range b.members {
		b.cells[i].member = true
	}
}
