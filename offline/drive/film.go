package drive

import (
	"image"
	"image/color"
	"image/gif"
	"io"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/world/occupancy"
	"gswam/internal/atomicfile"
	"gswam/msgs"
	"gswam/nodes/world"
)

// The palette has levels of each of red, green and blue for the camera's image, and then the inks.
const levels = 5

const (
	unknownInk uint8 = levels*levels*levels + iota
	freeInk
	occupiedInk
	futureInk
	clearInk
	blockedInk
	chosenInk
	carInk
)

var filmPalette = func() (p color.Palette) {
	for n := range levels * levels * levels {
		level := func(place int) uint8 { return uint8(n / place % levels * 255 / (levels - 1)) }
		p = append(p, color.RGBA{level(levels * levels), level(levels), level(1), 255})
	}
	for _, rgb := range []uint32{0x9aa0a6, 0xf4f5f6, 0x202428, 0xf2a63b, 0xa5d6b0, 0xf0b4b0, 0x0b7a34, 0x1a5fd0} {
		p = append(p, color.RGBA{uint8(rgb >> 16), uint8(rgb >> 8), uint8(rgb), 255})
	}
	return p
}()

// filmStride is the number of frames to each picture.
const filmStride = 2

// film is an animation of a drive: the left camera, over the grid with the planner's candidates.
type film struct{ gif gif.GIF }

func (f *film) add(left *img.RGB, plan *world.Plan, p *planner) {
	width, height := left.Width, left.Height
	picture := image.NewPaletted(image.Rect(0, 0, width, 2*height), filmPalette)
	for at := range width * height {
		// An ordered dither costs a GIF far fewer bytes than a diffused one.
		threshold := [2][2]int{{32, 160}, {224, 96}}[at/width%2][at%width%2]
		for _, value := range left.Pix[3*at:][:3] {
			picture.Pix[at] = picture.Pix[at]*levels + uint8((int(value)*(levels-1)+threshold)/255)
		}
	}
	drawFromAbove(picture.SubImage(image.Rect(0, height, width, 2*height)).(*image.Paletted), plan, p)
	f.gif.Image, f.gif.Delay = append(f.gif.Image, picture), append(f.gif.Delay, int(filmStride*100*stepS))
}

func (f *film) save(path string) error {
	return atomicfile.Write(path, func(w io.Writer) error { return gif.EncodeAll(w, &f.gif) })
}

// drawFromAbove has the car at the left, heading right.
func drawFromAbove(picture *image.Paletted, plan *world.Plan, p *planner) {
	const lengthM, behindM = 48, 6
	area, worldFromEgo := picture.Rect, plan.Ego.Path[0].Pose()
	pxPerM, middle := float64(area.Dx())/lengthM, float64(area.Min.Y+area.Max.Y)/2
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := range area.Dx() {
			p, ink := geom.V(float64(x)/pxPerM-behindM, (middle-float64(y))/pxPerM, 0), unknownInk
			if at, inside := plan.Index(worldFromEgo.Apply(p)); inside && plan.States()[at] == int8(occupancy.Free) {
				ink = freeInk
			} else if inside && plan.States()[at] == int8(occupancy.Occupied) {
				ink = occupiedInk
			}
			picture.SetColorIndex(x, y, ink)
		}
	}
	line := func(points []geom.Vec3, ink uint8) {
		for i := 1; i < len(points); i++ {
			for n, dots := 0.0, 1+points[i].Sub(points[i-1]).Norm()*pxPerM; n <= dots; n++ {
				p := points[i-1].Lerp(points[i], n/dots)
				picture.SetColorIndex(int((p.X+behindM)*pxPerM), int(middle-p.Y*pxPerM), ink)
				picture.SetColorIndex(int((p.X+behindM)*pxPerM), int(middle-p.Y*pxPerM)+1, ink)
			}
		}
	}
	if p.chosen >= 0 {
		for i, state := range p.answer.State {
			line(p.path(i), map[bool]uint8{false: clearInk, true: blockedInk}[state == msgs.ClearanceCollision])
		}
		line(p.path(p.chosen), chosenInk)
	}
	for _, a := range plan.Actors {
		var path []geom.Vec3
		for _, w := range a.Path {
			path = append(path, worldFromEgo.Inverse().Apply(w.Pose().T))
		}
		line(path, futureInk)
	}
	outline := vehicle.Outline()
	line(append(outline, outline[0]), carInk)
}

// path returns a candidate of the last request.
func (p *planner) path(candidate int) (points []geom.Vec3) {
	for poses := p.poses[3*steps*candidate:][:3*steps]; len(poses) > 0; poses = poses[3:] {
		points = append(points, geom.V(float64(poses[0]), float64(poses[1]), 0))
	}
	return points
}
