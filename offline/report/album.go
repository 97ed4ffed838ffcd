package report

import (
	"bytes"
	"math"
	"slices"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/img/fastjpeg"
	"gswam/offline/replay"
)

// The pictures' budget, in bytes before base64.
const (
	// A short clip has clipBytes for each kind of picture. In a longer one each picture still gets leastPictureBytes.
	clipBytes         = 2_050_000
	leastPictureBytes = 18_000
	// otherCameraShare is what each further camera of a rig adds to that least.
	otherCameraShare = 0.125
	// A quick album divides clipBytes by quickFactor, and from quickFrames on the number of pictured frames too.
	quickFactor, quickFrames = 2, 64
	// Past maxAlbumBytes, or maxAlbumFrames, the pictured frames are further apart.
	maxAlbumBytes  = 32 << 20
	maxAlbumFrames = 1000
	// plannedAlbumBytes leaves room for pictures to come out larger than planned.
	plannedAlbumBytes = 0.92 * maxAlbumBytes
)

const (
	// With fewer bytes than this for a pixel, a smaller picture looks better.
	leastPixelBytes           = 0.08
	widestPx, narrowestPx     = 1400, 400
	narrowestOtherPx          = 240
	worstQuality, bestQuality = 30, 85
	firstQuality              = 60
	depthQuality              = 80
	// nearestM is the depth at the top grey level; page/viewer.js decodes levels with it.
	nearestM = 2
)

// pictures is a frame's images, in the form that the page's scripts read.
type pictures struct {
	// Views are the reference camera's, without a name, and then the others'.
	Views []view `json:"views"`
	// Instances is the reference camera's instance mask, as packed runs.
	Instances []byte `json:"instances,omitempty"`
}

// view is one camera in one frame.
type view struct {
	Name    string      `json:"name"`
	Width   int         `json:"width"`
	Height  int         `json:"height"`
	Pinhole [4]float64  `json:"pinhole"` // fx, fy, cx, cy
	Pose    [12]float64 `json:"pose"`
	// Images are JPEG files: real, depth, predicted/hH and given/hH.
	Images map[string][]byte `json:"images"`
}

// realFile returns the reference camera's real image, or nil without pictures.
func (p *pictures) realFile() []byte {
	if p == nil {
		return nil
	}
	return p.Views[0].Images["real"]
}

func (p *pictures) bytes() int {
	total := len(p.Instances)
	for _, v := range p.Views {
		for _, file := range v.Images {
			total += len(file)
		}
	}
	return total
}

// Plan tells a Builder how to spend its budget.
type Plan struct {
	// Frames is about how many the drive has.
	Frames int
	// Predictions is how many predicted pictures the reference camera has in a frame.
	Predictions int
	// Quick keeps fewer and smaller pictures, so as not to slow a replay.
	Quick bool
}

// album compresses pictures to fit the budget, and keeps those of evenly spaced frames.
// All pictures of a frame have one quality, so that a prediction and the real image compare fairly.
type album struct {
	Plan
	encoder fastjpeg.Encoder

	frameBytes      float64
	quality, stride int
	kept            []shot
	bytes           int
}

func newAlbum(plan Plan) album {
	plan.Frames = max(plan.Frames, 1)
	return album{Plan: plan, quality: firstQuality, stride: 1}
}

// plan returns the factor by which to shrink each camera's pictures. The reference camera, which is first, shrinks last.
// The first frame also sets the budget of every frame.
func (a *album) plan(frame *replay.Frame) (shrinks []int) {
	shareBytes, leastStride := clipBytes/a.Frames, 1
	if a.Quick {
		shareBytes, leastStride = shareBytes/quickFactor, min(quickFactor, 1+a.Frames/quickFrames)
	}
	pictureBytes := max(float64(shareBytes), leastPictureBytes*(1+otherCameraShare*float64(len(frame.Others))))
	if a.frameBytes == 0 {
		a.frameBytes = float64(1+a.Predictions) * pictureBytes
		a.stride = max(leastStride, 1+int(float64(a.Frames)*a.frameBytes/plannedAlbumBytes), 1+(a.Frames-1)/maxAlbumFrames)
	}
	cameras := []geom.Camera{frame.Camera}
	for _, other := range frame.Others {
		cameras = append(cameras, other.Camera)
	}
	for _, camera := range cameras {
		shrinks = append(shrinks, max(1, (camera.Width+widestPx-1)/widestPx))
	}
	tooLarge := func() bool {
		pixels := 0
		for i, camera := range cameras {
			pixels += camera.Width * camera.Height / (shrinks[i] * shrinks[i])
		}
		return float64(pixels)*leastPixelBytes > pictureBytes
	}
	// shrinkFurther reports whether any of some cameras could shrink.
	shrinkFurther := func(first, end, leastPx int) (shrunk bool) {
		for i := first; i < end; i++ {
			if cameras[i].Width/(shrinks[i]+1) >= leastPx {
				shrinks[i], shrunk = shrinks[i]+1, true
			}
		}
		return shrunk
	}
	for tooLarge() {
		if !shrinkFurther(1, len(cameras), narrowestOtherPx) && !shrinkFurther(0, 1, narrowestPx) {
			break
		}
	}
	return shrinks
}

func (a *album) due(index int) bool { return index%a.stride == 0 }

// realImages returns the part of a frame that is worth holding until it is known whether the frame needs pictures.
func realImages(frame *replay.Frame) *replay.Frame {
	light := &replay.Frame{Camera: frame.Camera, Real: frame.Real, Stale: frame.Stale, Others: withoutPredictions(frame.Others)}
	light.Record.Camera = frame.Record.Camera
	return light
}

func withoutPredictions(views []replay.OtherView) []replay.OtherView {
	views = slices.Clone(views)
	for i := range views {
		views[i].Predictions = nil
	}
	return views
}

// take compresses whatever images the frame has.
func (a *album) take(frame *replay.Frame, p *packer) *pictures {
	shrinks := a.plan(frame)
	shrink := shrinks[0]
	own := replay.OtherView{Camera: frame.Camera, WorldFromCamera: frame.Record.WorldFromCamera(), Real: frame.Real, Predictions: frame.Predictions}
	if frame.Stale {
		own.Real = nil
	}
	reference := a.view(own, shrink)
	for _, prediction := range frame.Predictions {
		if prediction.Given != nil {
			reference.Images[replay.AtHorizon(replay.Given, prediction.Horizon)] = a.compress(prediction.Given.Colour, shrink, a.quality)
		}
	}
	taken := &pictures{Views: []view{reference}}
	if own.Real != nil && frame.InverseDepth != nil {
		reference.Images["depth"] = a.compress(depthLevels(frame.InverseDepth, frame.Camera, 2*shrink), 1, depthQuality)
		ids, _, _ := subsampled(frame.InstanceID, frame.Camera, shrink)
		taken.Instances = p.pack(runs(ids))
	}
	for i, other := range frame.Others {
		taken.Views = append(taken.Views, a.view(other, shrinks[1+i]))
	}
	return taken
}

func (a *album) view(camera replay.OtherView, shrink int) view {
	v := view{Name: camera.Name, Pose: camera.WorldFromCamera.Rows(), Images: map[string][]byte{}}
	if camera.Real == nil {
		return v
	}
	small := camera.Camera.Resized(camera.Camera.Width/shrink, camera.Camera.Height/shrink)
	v.Width, v.Height, v.Pinhole = small.Width, small.Height, [4]float64{small.Fx, small.Fy, small.Cx, small.Cy}
	v.Images["real"] = a.compress(camera.Real, shrink, a.quality)
	for _, prediction := range camera.Predictions {
		v.Images[replay.AtHorizon(replay.Predicted, prediction.Horizon)] = a.compress(prediction.Predicted.Colour, shrink, a.quality)
	}
	return v
}

func (a *album) compress(picture *img.RGB, shrink, quality int) []byte {
	return bytes.Clone(a.encoder.Encode(picture, shrink, quality))
}

// keep adds a frame that is due, steers the next frame's quality, and halves the album if it has outgrown its budget even so.
func (a *album) keep(s shot) {
	// Forty steps of quality change a file's size by about a factor of e. They rise slowly, as the first frames lack predictions.
	size := s.pictures.bytes()
	change := min(3, int(math.Round(40*math.Log(a.frameBytes/float64(size)))))
	a.quality = min(max(a.quality+change, worstQuality), bestQuality)

	a.kept, a.bytes = append(a.kept, s), a.bytes+size
	if a.bytes > maxAlbumBytes || len(a.kept) > maxAlbumFrames {
		a.stride *= 2
		a.kept = slices.DeleteFunc(a.kept, func(s shot) bool { return !a.due(s.scene.at.index) })
		a.bytes = 0
		for _, s := range a.kept {
			a.bytes += s.pictures.bytes()
		}
	}
}

// subsampled returns the value in the middle of each square of step by step pixels.
func subsampled[T any](values []T, camera geom.Camera, step int) (few []T, width, height int) {
	step = min(step, camera.Width, camera.Height)
	width, height = camera.Width/step, camera.Height/step
	few = make([]T, width*height)
	for y := range height {
		row, out := values[(y*step+step/2)*camera.Width+step/2:], few[y*width:][:width]
		for x := range out {
			out[x] = row[x*step]
		}
	}
	return few, width, height
}

// depthLevels codes every step-th depth as the grey 255 sqrt(nearestM / depth), which leaves levels for the distance too.
func depthLevels(inverseDepth []float32, camera geom.Camera, step int) *img.RGB {
	few, width, height := subsampled(inverseDepth, camera, step)
	levels := img.NewRGB(width, height)
	for i, inverse := range few {
		level := uint8(255*math.Sqrt(float64(min(1, nearestM*inverse))) + 0.5)
		*(*[3]uint8)(levels.Pix[3*i:]) = [3]uint8{level, level, level}
	}
	return levels
}
