package camera

import (
	"cmp"
	"fmt"
	"image"
	"slices"

	"gswam/core/img"
	"gswam/internal/parallel"
	"gswam/msgs"
)

// uncalibratedError marks a calibration that is missing or unusable.
type uncalibratedError struct{ error }

// shot is what one camera gives to a frame of the rig.
type shot struct {
	camera *camera
	images pair // without the depth
	depth  *rawImage
	raws   []*msgs.Image
	errs   []error // of each image
	frames []Frame // of each view, once the images are warped
	err    error
}

// deliver makes the rig's frames from each camera's pair, which may be nil, and hands them over unless no camera has an image.
func (in *Intake) deliver(stamp msgs.Time, pairs []pair) {
	placed := in.place()
	shots := make([]*shot, len(pairs))
	for i, p := range pairs {
		shots[i] = in.prepare(in.cameras[i], p, placed)
	}
	in.develop(shots)
	if !slices.ContainsFunc(shots, func(s *shot) bool { return s.frames != nil }) {
		if at := slices.IndexFunc(shots, func(s *shot) bool { return s.err != nil }); at >= 0 {
			in.drop(shots[at].err)
		}
		return
	}
	in.setProblem(nil)
	var frames []Frame
	for _, s := range shots {
		if torn(s.err) {
			in.once(in.log.Warn, "a damaged image of the camera "+s.camera.name+" is skipped", "cause", s.err)
		} else if s.err != nil {
			in.setProblem(s.err)
		}
		frames = append(frames, in.framesOf(s, stamp, placed)...)
	}
	in.markRestart(frames)
	in.handle(frames)
}

// drop counts a frame that no camera gave anything to.
func (in *Intake) drop(cause error) {
	if _, uncalibrated := cause.(uncalibratedError); !uncalibrated { //nolint:errorlint // It is never wrapped.
		in.dropDamaged(cause)
		return
	}
	in.count(&in.counters.Uncalibrated, 1)
	in.setProblem(cause)
}

// prepare fits a camera's optics to its images.
func (in *Intake) prepare(c *camera, p pair, placed placement) *shot {
	s := &shot{camera: c}
	if placed.egoFromRaw[c.index] == nil {
		return s
	}
	if len(p) > 1 && p[right].depth {
		s.depth, p = &p[right], p[:1]
	}
	sizes := make([]image.Point, len(p))
	for side, image := range p {
		var err error
		if sizes[side], err = sizeOf(image.image); err != nil {
			s.err = c.blame(side, image, err)
		}
	}
	if p == nil || s.err != nil {
		in.anticipateOptics(c, placed)
		return s
	}
	s.images, s.raws, s.errs = p, make([]*msgs.Image, len(p)), make([]error, len(p))
	in.examine(s, sizes)
	if err := in.updateOptics(c, sizes, placed.up(c)); err != nil {
		s.images, s.err = nil, uncalibratedError{err}
	}
	return s
}

// anticipateOptics takes the size of a camera's images from camera_info, so that its first image adds no views to the rig.
func (in *Intake) anticipateOptics(c *camera, placed placement) {
	if c.optics != nil || len(in.cameras) == 1 {
		return
	}
	var sizes []image.Point
	for _, s := range c.streams {
		if s.info == nil || s.info.Width == 0 {
			return
		}
		sizes = append(sizes, image.Pt(int(s.info.Width), int(s.info.Height)))
	}
	_ = in.updateOptics(c, sizes, placed.up(c)) // a fault is reported with the first image
}

func (c *camera) blame(side int, image rawImage, err error) error {
	return fmt.Errorf("%s camera at %s: %w", c.streams[side].name, image.when(), err)
}

// develop decodes and warps the shots' images, side by side.
func (in *Intake) develop(shots []*shot) {
	var jobs []func()
	for _, s := range shots {
		for side := range s.images {
			jobs = append(jobs, func() { s.raws[side], s.errs[side] = s.decompress(side, s.camera.optics.needs(side)) })
		}
	}
	parallel.For(len(jobs), func(_, job int) { jobs[job]() })
	parallel.For(len(shots), func(_, i int) {
		if s := shots[i]; s.images != nil {
			s.frames, s.err = s.warp()
		}
	})
	for _, s := range shots {
		if s.frames != nil && s.depth != nil {
			if s.err = in.addDepth(s); s.err != nil {
				s.frames = nil
			}
		}
	}
}

func (s *shot) warp() ([]Frame, error) {
	c, pictures := s.camera, make([]*img.RGB, len(s.images))
	for side, err := range s.errs {
		if err == nil {
			pictures[side], err = c.decoder.Decode(s.raws[side])
		}
		if err != nil {
			return nil, c.blame(side, s.images[side], err)
		}
		pictures[side] = c.ownHalf(pictures[side], side)
	}
	frames := make([]Frame, len(c.optics.views))
	for i, v := range c.optics.views {
		frames[i] = Frame{Header: s.images[left].header, Left: v.warps[left].Apply(pictures[v.Sources[left]])}
		if len(v.warps) > 1 {
			frames[i].Right = v.warps[right].Apply(pictures[v.Sources[right]])
		}
	}
	return frames, nil
}

// framesOf names and places a camera's frames, whether or not it has images.
func (in *Intake) framesOf(s *shot, stamp msgs.Time, placed placement) []Frame {
	c := s.camera
	empty := Frame{Name: c.name, Header: msgs.Header{Stamp: stamp, FrameID: c.streams[left].latest.header.FrameID}, EgoFrame: in.egoFrame}
	if c.optics == nil || placed.egoFromRaw[c.index] == nil {
		return []Frame{empty}
	}
	frames := s.frames
	if frames == nil {
		frames = slices.Repeat([]Frame{empty}, len(c.optics.views))
	}
	for i, v := range c.optics.views {
		f := &frames[i]
		f.Name, f.Rig, f.EgoFromCamera, f.EgoFrame, f.Restart = c.name, v.rig, placed.egoFromView(c, v), in.egoFrame, c.restart
		if v.Suffix != "" {
			f.Name = cmp.Or(c.name, "view") + v.Suffix + "_side"
		}
	}
	c.restart = false
	return frames
}

// markRestart counts the frames, and passes a restart of the reference camera or of the rig on to all of them.
func (in *Intake) markRestart(frames []Frame) {
	names := make([]string, len(frames))
	for i, f := range frames {
		names[i] = f.Name
	}
	whole, first := in.restart || frames[0].Restart || !slices.Equal(names, in.names), in.names == nil
	for i := range frames {
		frames[i].Restart = !first && (whole || frames[i].Restart)
	}
	in.names, in.restart = names, false
	if in.count(&in.counters.Frames, 1); frames[0].Restart {
		in.count(&in.counters.Restarts, 1)
	}
}
