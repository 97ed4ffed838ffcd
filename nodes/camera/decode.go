package camera

import (
	"errors"
	"fmt"
	"image"
	"regexp"

	"gswam/core/img"
	"gswam/msgs"
	"gswam/msgs/pixels"
)

// leastDamagedToFail is how many frames must be damaged before their being the majority counts as more than a bad start.
const leastDamagedToFail = 10

// readableFormat matches the format of a CompressedImage that should hold a JPEG or a PNG. Drivers may leave it empty.
var readableFormat = regexp.MustCompile(`(?i)^$|jpe?g|png`)

// tornError marks a fault of one image, which the next need not share.
type tornError struct{ error }

// MostlyDamaged reports whether more frames were damaged than handed over.
func (c Counters) MostlyDamaged() bool { return c.Damaged > c.Frames }

func torn(err error) bool {
	_, marked := errors.AsType[tornError](err)
	return marked || errors.Is(err, pixels.ErrShort)
}

// dropDamaged counts a frame with an unusable image. A torn one is only skipped, unless most are torn.
func (in *Intake) dropDamaged(cause error) {
	in.count(&in.counters.Damaged, 1)
	switch counts := in.Counters(); {
	case !torn(cause):
		in.setProblem(cause)
	case counts.MostlyDamaged() && counts.Damaged >= leastDamagedToFail:
		in.setProblem(fmt.Errorf("%d of %d frames cannot be decoded; %w; check the camera's driver", counts.Damaged, counts.Damaged+counts.Frames, cause))
	default:
		in.once(in.log.Warn, "a frame with a damaged image is skipped", "cause", cause)
		in.mu.Lock()
		defer in.mu.Unlock()
		in.problem = cause
	}
}

// sizeOf returns an image's size without decoding it.
func sizeOf(message msgs.Message) (image.Point, error) {
	compressed, ok := message.(*msgs.CompressedImage)
	if !ok {
		raw := message.(*msgs.Image)
		if len(raw.Data) == 0 {
			return image.Point{}, tornError{errors.New("the image is empty")}
		}
		return image.Pt(int(raw.Width), int(raw.Height)), pixels.Check(raw)
	}
	width, height, err := pixels.Size(compressed.Data)
	switch {
	case err == nil:
		return image.Pt(width, height), nil
	case readableFormat.MatchString(compressed.Format):
		return image.Point{}, tornError{err}
	default:
		return image.Point{}, fmt.Errorf("the image format %.40q is not supported; publish JPEG, PNG, H.264, H.265 or raw images", compressed.Format)
	}
}

// decompress returns one of a shot's raw images. It may be reduced, but not below the size needed.
func (s *shot) decompress(side int, needed image.Point) (*msgs.Image, error) {
	compressed, ok := s.images[side].image.(*msgs.CompressedImage)
	if !ok {
		return s.images[side].image.(*msgs.Image), nil
	}
	if s.camera.half != (image.Point{}) {
		needed = s.camera.half.Mul(2)
	}
	raw, err := pixels.DecompressFor(compressed, needed)
	if err != nil {
		return nil, tornError{err}
	}
	return raw, nil
}

// ownHalf returns one side's view of a picture that holds two, and any other picture as it is.
func (c *camera) ownHalf(picture *img.RGB, side int) *img.RGB {
	if c.half == (image.Point{}) {
		return picture
	}
	view, x, y := img.NewRGB(c.half.X, c.half.Y), side*(picture.Width-c.half.X), side*(picture.Height-c.half.Y)
	for row := range view.Height {
		copy(view.Row(row), picture.Row(y + row)[3*x:])
	}
	return view
}
