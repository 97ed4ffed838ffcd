package camera

import (
	"image"
	"math"

	"gswam/calib"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/internal/parallel"
	"gswam/msgs/convert"
)

// A pair's images settle a doubt only with this many matches.
const leastMatches = 20

// examine lets a camera's first images settle what its calibration leaves in doubt:
// whether they are rectified already, and which of a pair is the left.
func (in *Intake) examine(s *shot, sizes []image.Point) {
	const retryFrames, mostTries = 10, 5
	c := s.camera
	if c.framesSeen++; c.examined || c.framesSeen%retryFrames != 1 || c.framesSeen > retryFrames*mostTries {
		return
	}
	if len(sizes) == 1 {
		in.examineLens(c)
		return
	}
	c.order = 1
	lenses, err := in.calibrate(c, sizes)
	lensInDoubt := err == nil && !c.streams[left].rectified && distortsPair(c.streams)
	if c.order = 0; err != nil || !lensInDoubt && !c.orderInDoubt {
		c.examined = err == nil
		return
	}
	along, against := in.matchRows(s, lenses)
	if c.orderInDoubt && max(along, against) >= max(leastMatches, 4*min(along, against)) {
		if c.order = 1; against > along {
			c.order = -1
			in.log.Warn("the images show that the left and right cameras are crossed, so they change places")
		}
	}
	c.examined = along+against >= leastMatches
	if !lensInDoubt {
		return
	}
	c.setRectified(true)
	if lenses, err = in.calibrate(c, sizes); err == nil {
		if better, _ := in.matchRows(s, lenses); better >= leastMatches && 2*better > 3*(along+against) {
			c.examined = true
			in.log.Warn("the images' rows agree as they are, so they are rectified already, although camera_info describes raw lenses")
			return
		}
	}
	c.setRectified(false)
}

func (c *camera) setRectified(rectified bool) {
	for _, s := range c.streams {
		s.rectified = rectified
	}
}

// distortsPair reports whether the camera_infos are those of a stereo calibration whose raw images differ from its rectified ones.
func distortsPair(streams []*stream) bool {
	l, _ := convert.Calibration(streams[left].info) // calibrate has checked both
	r, _ := convert.Calibration(streams[right].info)
	return believable(statedBaseline(&l, &r)) && (l != l.AlreadyRectified() || r != r.AlreadyRectified())
}

// examineLens takes a single camera's images for rectified if K is for a larger image, as its principal point shows, and P for this one.
func (in *Intake) examineLens(c *camera) {
	const leastShare = 0.05
	s := c.streams[left]
	if c.examined = s.info != nil; !c.examined || s.rectified || s.info.ROI.Width > 0 {
		return
	}
	lens, err := convert.Calibration(s.info)
	offCentre := func(k geom.Camera) (x, y float64) { return k.Cx/float64(k.Width) - 0.5, k.Cy/float64(k.Height) - 0.5 }
	rawX, rawY := offCentre(lens.Raw)
	if x, y := offCentre(lens.Rectified); err == nil && min(rawX, rawY) > leastShare && max(math.Abs(x), math.Abs(y)) < leastShare {
		s.rectified = true
		in.log.Warn("camera_info's K is for a larger image than its P, so the images are taken to be rectified already")
	}
}

// matchRows rectifies a pair by some lenses, and counts the patches of the left image that the same row of the right one shows
// further left, as it should, or further right. Patches at no disparity count as the former.
func (in *Intake) matchRows(s *shot, lenses []calib.Camera) (along, against int) {
	const pixels, columns, rows = 300_000, 24, 12
	o, err := newOptics(lenses, geom.Vec3{}, pixels)
	if err != nil {
		return 0, 0
	}
	var grey [2]*img.Plane
	v, decoder := o.views[0], s.camera.decoder
	for side, source := range v.Sources {
		warp := calib.NewWarp(v.Cameras[side], v.Pinhole)
		raw, err := s.decompress(source, warp.Needs())
		if err != nil {
			return 0, 0
		}
		picture, err := decoder.Decode(raw)
		if err != nil {
			return 0, 0
		}
		grey[side] = img.NewPlane(v.Pinhole.Width, v.Pinhole.Height)
		img.Grey(grey[side], warp.Apply(s.camera.ownHalf(picture, source)))
	}
	disparities := make([]*int, columns*rows)
	parallel.For(len(disparities), func(_, i int) {
		disparities[i] = matchPatch(grey, (i%columns)*v.Pinhole.Width/columns, (i/columns)*v.Pinhole.Height/rows)
	})
	for _, disparity := range disparities {
		if disparity != nil && *disparity >= -1 {
			along++
		} else if disparity != nil {
			against++
		}
	}
	return along, against
}

// matchPatch returns the disparity at which the patch with a given corner clearly correlates best, or nil.
func matchPatch(grey [2]*img.Plane, x0, y0 int) *int {
	const size, leastScore, leastLead, leastVariance = 11, 0.85, 0.1, 16
	width, reach := grey[left].Width, grey[left].Width/5
	if x0+size > width || y0+size > grey[left].Height {
		return nil
	}
	scores, best := make([]float32, width), 0
	for x := max(0, x0-reach); x <= min(width-size, x0+reach); x++ {
		var l, r, ll, rr, lr float32
		for y := y0; y < y0+size; y++ {
			theirs := grey[right].Row(y)[x:][:size]
			for i, a := range grey[left].Row(y)[x0:][:size] {
				b := theirs[i]
				l, r, ll, rr, lr = l+a, r+b, ll+a*a, rr+b*b, lr+a*b
			}
		}
		const n = size * size
		if ownVariance, theirVariance := ll/n-l*l/(n*n), rr/n-r*r/(n*n); min(ownVariance, theirVariance) > leastVariance {
			scores[x] = (lr/n - l*r/(n*n)) / float32(math.Sqrt(float64(ownVariance*theirVariance)))
		}
		if scores[x] > scores[best] {
			best = x
		}
	}
	for x, score := range scores {
		if scores[best] < leastScore || max(x-best, best-x) > 2 && score > scores[best]-leastLead {
			return nil
		}
	}
	return new(x0 - best)
}
