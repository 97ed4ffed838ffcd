package fusion

import (
	"math"
	"slices"

	"gswam/core/img"
	"gswam/core/simd"
	"gswam/core/splat"
)

const (
	// levels is the number of splat sizes: one for a cell, for 2x2 cells and for a tile.
	levels = tileShift + 1
	// New splats are sorted by side and by octave of depth, so that a patch is compact and is culled whole.
	octaves = 8
	// fewestSplats is the size below which a patch joins the next.
	fewestSplats = 1024
)

// plainContrast is, by level, the contrast below which one splat will do.
var plainContrast = [levels]float32{0, 0.12, 0.04}

// level is a keyframe at one resolution.
type level struct {
	img.Colour
	inverseDepth, wanted *img.Plane
}

// seeder makes new splats, keeping its memory between keyframes.
type seeder struct {
	pyramid [levels]level
	// cells lists, by patch and level, the squares to cover: the row in the high half, the column in the low.
	cells [2 * octaves][levels][]int32
	// middle is the column, at the finest level, that parts the left patches from the right.
	middle int
}

// seed returns new splats for the wanted cells.
func (s *seeder) seed(k *Keyframe, wanted *img.Plane) (born []*splat.Set) {
	s.setPyramid(k, wanted)
	for row := range s.pyramid[tileShift].wanted.Height {
		for column := range s.pyramid[tileShift].wanted.Width {
			s.cover(tileShift, column, row)
		}
	}
	first, count := 0, 0
	for patch := range s.cells {
		for _, cells := range s.cells[patch] {
			count += len(cells)
		}
		if count >= fewestSplats || count > 0 && (patch+1)%octaves == 0 {
			born = append(born, s.build(k, s.cells[first:patch+1], count))
			first, count = patch+1, 0
		}
	}
	return born
}

func (s *seeder) setPyramid(k *Keyframe, wanted *img.Plane) {
	wanted.Extend()
	s.pyramid[0], s.middle = level{k.Colour, k.inverseDepth, wanted}, int(k.Camera.Cx)
	for n := 1; n < levels; n++ {
		coarse, fine := &s.pyramid[n], &s.pyramid[n-1]
		width, height := img.LevelSize(k.Camera.Width, k.Camera.Height, n)
		img.Reshape(width, height, &coarse.R, &coarse.G, &coarse.B, &coarse.inverseDepth, &coarse.wanted)
		for i, plane := range coarse.planes() {
			img.Halve(plane, fine.planes()[i])
		}
	}
}

func (l *level) planes() [5]*img.Plane { return [5]*img.Plane{l.R, l.G, l.B, l.inverseDepth, l.wanted} }

// cover lists a square of cells if it is plain, and else covers its quarters.
func (s *seeder) cover(n, x, y int) {
	l := &s.pyramid[n]
	if x >= l.wanted.Width || y >= l.wanted.Height || l.wanted.At(x, y) == 0 {
		return
	}
	if n > 0 && (l.wanted.At(x, y) < 1 || !s.plain(n, x, y)) {
		for quarter := range 4 {
			s.cover(n-1, 2*x+quarter%2, 2*y+quarter/2)
		}
		return
	}
	const exponentOfHalf = 126
	patch := max(0, min(exponentOfHalf-int(math.Float32bits(l.inverseDepth.At(x, y))>>23), octaves-1))
	if x<<n > s.middle {
		patch += octaves
	}
	s.cells[patch][n] = append(s.cells[patch][n], int32(y<<16|x))
}

// plain reports whether a square of cells lies on one surface, and has so little contrast that one splat will do.
func (s *seeder) plain(n, x, y int) bool {
	fine, green := s.pyramid[n-1].inverseDepth, s.pyramid[n].G
	first := fine.Index(2*x, 2*y)
	a, b, c, d := fine.Pix[first], fine.Pix[first+1], fine.Pix[first+fine.Stride], fine.Pix[first+fine.Stride+1]
	farthest, nearest := min(a, b, c, d), max(a, b, c, d)
	return contrast(green, green.Index(x, y)) < plainContrast[n] && sameSurface(farthest, nearest) && (farthest == skyPerM) == (nearest == skyPerM)
}

// contrast returns the summed difference of a cell from its four neighbours.
func contrast(p *img.Plane, at int) float32 {
	own := p.Pix[at]
	return simd.Abs(p.Pix[at-1]-own) + simd.Abs(p.Pix[at+1]-own) + simd.Abs(p.Pix[at-p.Stride]-own) + simd.Abs(p.Pix[at+p.Stride]-own)
}

// build returns the splats of some patches' cells, and empties their lists.
func (s *seeder) build(k *Keyframe, patches [][levels][]int32, count int) *splat.Set {
	set := splat.NewSet(count)
	for n := range levels {
		params := s.surfelParams(k, n)
		for patch := range patches {
			for some := range slices.Chunk(patches[patch][n], splat.BlockSize) {
				var block splat.Block
				var cells [splat.BlockSize]int32
				copy(cells[:], some)
				surfels(&block, &cells, params)
				set.AppendLanes(&block, uint16(1<<len(some)-1))
			}
			patches[patch][n] = patches[patch][n][:0]
		}
	}
	return set
}
