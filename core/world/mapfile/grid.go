package mapfile

import (
	"bytes"
	"encoding/binary"
	"slices"

	"gswam/core/geom"
	"gswam/core/simd"
	"gswam/core/splat"
)

// A surface's new splats are round, face the camera, and stand for squares of its pixels: 1, 2x2 or 4x4.
// The grid coding stores which squares, in the order that they were made, and the few fields that are left.
const (
	gridSquare = iota // less the splat's index, so that it is constant along a run of squares
	gridLevel
	gridDepth // the square root of inverse depth
	gridOpacity
	gridGreen
	gridRed // less green, as blue is
	gridBlue
	gridSpeedU // pixels a second
	gridSpeedV
	gridGrowth // its square root
	gridFields
)

// The units of the fields.
const (
	perRootPerM   = 1024
	perPxPerS     = 1
	perRootGrowth = 8
	// gridSigma is a splat's deviation, as a share of its square's side.
	gridSigma = 0.45
)

// gridSteps says how each field is stored: it keeps its last value until the true one is more than
// tolerance away, and then changes by whole steps.
var gridSteps = [gridFields]struct{ step, tolerance int32 }{
	gridSquare: {1, 0}, gridLevel: {1, 0}, gridDepth: {2, 2}, gridOpacity: {2, 1},
	gridGreen: {4, 2}, gridRed: {4, 3}, gridBlue: {4, 3},
	gridSpeedU: {2, 1}, gridSpeedV: {2, 1}, gridGrowth: {4, 3},
}

// gridCamera starts the payload.
type gridCamera struct {
	Fx, Fy, Cx, Cy float32
	// TileColumns is the number of 16x16 tiles across the image.
	TileColumns int32
}

type gridChunk struct {
	values [gridFields][chunkSplats]int32
	// misfit is how far from the grid a splat is, in pixels.
	misfit [chunkSplats]float32
}

// gridCodec turns splats into bytes and back. For each chunk and field it lists the runs of splats without a change, and the changes.
type gridCodec struct {
	gridChunk
	runs, changes [chunkSplats]uint8
	escaped       []byte
	coder         planeCoder
}

// encode returns false if the splats are not on the camera's grid.
func (c *gridCodec) encode(payload []byte, set *splat.Set, camera geom.Camera) (_ []byte, onGrid bool) {
	const mostMisfitPx = 0.05
	g := gridCamera{float32(camera.Fx), float32(camera.Fy), float32(camera.Cx), float32(camera.Cy), int32(camera.Width+15) / 16}
	payload = pack(payload, g)
	for first := 0; first < set.Len; first += chunkSplats {
		count := min(chunkSplats, set.Len-first)
		toGrid(&c.gridChunk, set.Blocks[first/splat.BlockSize:], simd.Lanes(count)/splat.BlockSize, &g)
		if slices.ContainsFunc(c.misfit[:count], func(px float32) bool { return !(px < mostMisfitPx) }) {
			return payload, false
		}
		for field := range gridFields {
			payload = c.encodeField(payload, c.values[field][:count], gridSteps[field].step, gridSteps[field].tolerance)
		}
	}
	return payload, true
}

// encodeField writes a run that is too long for a byte as several, with changes of zero between them.
func (c *gridCodec) encodeField(payload []byte, values []int32, step, tolerance int32) []byte {
	const longestRun = 254
	var held int32
	count, last, perStep := 0, -1, 1/float32(step)
	c.escaped = c.escaped[:0]
	for i, value := range values {
		miss := value - held
		if uint32(miss+tolerance) <= uint32(2*tolerance) && i-last <= longestRun {
			continue
		}
		change := miss
		if step > 1 {
			change = int32(float32(miss)*perStep + simd.CopySign(0.5, float32(miss)))
		}
		zigzag := uint32(change<<1 ^ change>>31)
		if zigzag >= escape {
			c.escaped = binary.LittleEndian.AppendUint32(c.escaped, zigzag)
		}
		c.runs[count], c.changes[count] = uint8(i-last-1), uint8(min(zigzag, escape))
		held, count, last = held+change*step, count+1, i
	}
	payload = binary.LittleEndian.AppendUint16(payload, uint16(count))
	if count == 0 {
		return payload
	}
	return append(c.coder.append(c.coder.append(payload, c.runs[:count]), c.changes[:count]), c.escaped...)
}

func (c *gridCodec) decode(payload []byte, splats int) (set *splat.Set, err error) {
	var g gridCamera
	size, err := binary.Decode(payload, binary.LittleEndian, &g)
	if err != nil || g.TileColumns < 1 {
		return nil, errPlane
	}
	payload, set = payload[size:], splat.NewSet(splats)
	set.Blocks, set.Len = set.Blocks[:cap(set.Blocks)], splats
	for first := 0; first < splats; first += chunkSplats {
		count := min(chunkSplats, splats-first)
		for field := range gridFields {
			if payload, err = c.decodeField(c.values[field][:count], payload, gridSteps[field].step); err != nil {
				return nil, err
			}
		}
		clear(c.values[gridOpacity][count:simd.Lanes(count)])
		fromGrid(set.Blocks[first/splat.BlockSize:], &c.gridChunk, simd.Lanes(count)/splat.BlockSize, &g)
	}
	return set, nil
}

func (c *gridCodec) decodeField(values []int32, payload []byte, step int32) (rest []byte, err error) {
	if len(payload) < 2 || int(binary.LittleEndian.Uint16(payload)) > len(values) {
		return nil, errPlane
	}
	count := int(binary.LittleEndian.Uint16(payload))
	runs, changes, payload := c.runs[:count], c.changes[:count], payload[2:]
	for _, plane := range [][]uint8{runs, changes} {
		if count > 0 && err == nil {
			payload, err = c.coder.read(plane, payload)
		}
	}
	if err != nil || len(payload) < 4*bytes.Count(changes, []byte{escape}) {
		return nil, errPlane
	}
	clear(values)
	at := -1
	for i, run := range runs {
		zigzag := uint32(changes[i])
		if zigzag == escape {
			zigzag, payload = binary.LittleEndian.Uint32(payload), payload[4:]
		}
		if at += 1 + int(run); at >= len(values) {
			return nil, errPlane
		}
		values[at] = step * (int32(zigzag>>1) ^ -int32(zigzag&1))
	}
	for i := 1; i < len(values); i++ {
		values[i] += values[i-1]
	}
	return payload, nil
}

func nearest(x float32) int32 { return int32(simd.Floor(simd.Clamp(x, -1<<22, 1<<22) + 0.5)) }

// toGridKernel numbers the squares of a level by tiles, within a tile by rows of 4x4 pixels, and within those by quarters.
//
//simd:kernel
func toGridKernel(out *gridChunk, blocks []splat.Block, count int, g *gridCamera) {
	for n := range count {
		b := &blocks[n]
		for i := range simd.Lanes(splat.BlockSize) {
			at, perM := n*splat.BlockSize+i, 1/max(b.Z[i], smallest)
			sidePx := b.ScaleX[i] * perM * g.Fx * (1 / gridSigma)
			side := simd.Pick(sidePx > 3, 4, simd.Pick[float32](sidePx > 1.5, 2, 1))
			left, top := g.Cx+g.Fx*b.X[i]*perM+0.5-0.5*side, g.Cy+g.Fy*b.Y[i]*perM+0.5-0.5*side
			x, y := nearest(left/side)*int32(side), nearest(top/side)*int32(side)
			misfit := simd.Abs(left-float32(x)) + simd.Abs(top-float32(y)) + simd.Abs(sidePx-side) + simd.Abs(b.ScaleY[i]/b.ScaleX[i]-1) + simd.Abs(b.ScaleZ[i]/b.ScaleX[i]-1)
			out.misfit[at] = simd.Pick(x < 0 || y < 0 || x>>4 >= g.TileColumns, 1, misfit+simd.Abs(b.VelocityZ[i]))

			pixel := (y>>4*g.TileColumns+x>>4)<<8 | y&12<<4 | x&12<<2 | y&2<<2 | x&2<<1 | y&1<<1 | x&1
			out.values[gridSquare][at] = simd.Pick(side > 3, pixel>>4, simd.Pick(side > 1.5, pixel>>2, pixel)) - int32(n*splat.BlockSize) - int32(i)
			out.values[gridLevel][at] = int32(side) >> 1
			out.values[gridDepth][at], out.values[gridOpacity][at] = nearest(perRootPerM*simd.Sqrt(perM)), nearest(perOpacity*b.Opacity[i])
			green := nearest(perLevel * b.G[i])
			out.values[gridGreen][at], out.values[gridRed][at], out.values[gridBlue][at] = green, nearest(perLevel*b.R[i])-green, nearest(perLevel*b.B[i])-green
			out.values[gridSpeedU][at], out.values[gridSpeedV][at] = nearest(perPxPerS*g.Fx*perM*b.VelocityX[i]), nearest(perPxPerS*g.Fy*perM*b.VelocityY[i])
			out.values[gridGrowth][at] = nearest(perRootGrowth * simd.Sqrt(max(b.Growth[i], 0)))
		}
	}
}

//simd:kernel
func fromGridKernel(blocks []splat.Block, in *gridChunk, count int, g *gridCamera) {
	for n := range count {
		b := &blocks[n]
		for i := range simd.Lanes(splat.BlockSize) {
			at := n*splat.BlockSize + i
			level, square := in.values[gridLevel][at], in.values[gridSquare][at]+int32(n*splat.BlockSize)+int32(i)
			side := simd.Pick(level > 1, 4, simd.Pick[float32](level > 0, 2, 1))
			pixel := simd.Pick(level > 1, square<<4, simd.Pick(level > 0, square<<2, square))
			row := nearest((float32(pixel>>8)+0.5)/float32(g.TileColumns) - 0.5)
			left := (pixel>>8-row*g.TileColumns)<<4 | pixel>>2&12 | pixel>>1&2 | pixel&1
			top := row<<4 | pixel>>4&12 | pixel>>2&2 | pixel>>1&1
			x, y := (float32(left)+0.5*side-0.5-g.Cx)/g.Fx, (float32(top)+0.5*side-0.5-g.Cy)/g.Fy
			root := perRootPerM / float32(max(in.values[gridDepth][at], 1))
			z := root * root
			b.X[i], b.Y[i], b.Z[i] = x*z, y*z, z
			b.QuatW[i], b.QuatX[i], b.QuatY[i], b.QuatZ[i] = splat.Facing(x, y)
			sigmaM := gridSigma * side * z / g.Fx
			b.ScaleX[i], b.ScaleY[i], b.ScaleZ[i] = sigmaM, sigmaM, sigmaM
			b.Opacity[i] = simd.Clamp(float32(in.values[gridOpacity][at])/perOpacity, 0, 1)
			green := in.values[gridGreen][at]
			b.R[i], b.G[i], b.B[i] = float32(green+in.values[gridRed][at])/perLevel, float32(green)/perLevel, float32(green+in.values[gridBlue][at])/perLevel
			b.VelocityX[i], b.VelocityY[i] = z*float32(in.values[gridSpeedU][at])/(perPxPerS*g.Fx), z*float32(in.values[gridSpeedV][at])/(perPxPerS*g.Fy)
			rootGrowth := float32(in.values[gridGrowth][at]) / perRootGrowth
			b.Growth[i] = rootGrowth * rootGrowth
		}
	}
}
