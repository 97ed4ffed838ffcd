package bags

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// Options choose what to read from a recording. The zero value reads all of it.
type Options struct {
	Sequence     string // of a KITTI tracking folder
	Frames       Range
	Cameras      []string     // the names of those to use, where there are several
	BaseFrame    string       // the vehicle's TF frame, if it is not base_link
	Mono         bool         // ignore the right camera
	Left, Right  string       // image topics, where the recording leaves a choice
	Depth        string       // a topic of depth images, to use in place of the right camera
	Calib        string       // a calibration to use instead of the recording's, as calib.Load takes it
	FieldDegrees float64      // the width of images that have no calibration
	Log          *slog.Logger // takes the warnings; nil means slog's default
}

func (o Options) log() *slog.Logger { return cmp.Or(o.Log, slog.Default()) }

// choosesPart reports whether o asks for anything but the whole recording as it is.
func (o Options) choosesPart() bool {
	return o.Frames != Range{} || o.Mono || o.FieldDegrees != 0 || len(o.Cameras) > 0 || o.Left+o.Right+o.Depth+o.Calib != ""
}

// Range is the frames from First up to but not including End; an End of zero means no end. It is a command-line flag.
type Range struct{ First, End int }

// Has reports whether the range holds a frame.
func (r Range) Has(frame int) bool { return frame >= r.First && (r.End == 0 || frame < r.End) }

// Set reads "A:B", where either number may be left out.
func (r *Range) Set(text string) error {
	first, end, found := strings.Cut(strings.ReplaceAll(text, " ", ""), ":")
	a, errA := strconv.ParseUint(cmp.Or(first, "0"), 10, 31)
	b, errB := strconv.ParseUint(cmp.Or(end, "0"), 10, 31)
	if !found || errA != nil || errB != nil || end != "" && b <= a {
		return errors.New("write A:B with A below B, such as 0:100 for the first hundred frames")
	}
	*r = Range{int(a), int(b)}
	return nil
}

// String is the inverse of Set, and empty for all frames.
func (r Range) String() string {
	switch {
	case r == Range{}:
		return ""
	case r.End == 0:
		return fmt.Sprintf("%d:", r.First)
	default:
		return fmt.Sprintf("%d:%d", r.First, r.End)
	}
}

// Type names the flag's value in help texts.
func (Range) Type() string { return "A:B" }

// AddFlags adds to flags those that set o.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.Sequence, "sequence", "", "the sequence `NNNN` of a KITTI tracking folder")
	flags.Var(&o.Frames, "frames", "read only frames A up to but not including B")
	flags.StringSliceVar(&o.Cameras, "cameras", nil, "use only the cameras with these `NAMES`, as info lists them (default: all that TF places)")
	flags.BoolVar(&o.Mono, "mono", false, "ignore the right camera")
	flags.StringVar(&o.Left, "left", "", "the left camera's image `TOPIC`, where a bag has several rigs")
	flags.StringVar(&o.Right, "right", "", "the right camera's image `TOPIC`, where its name does not follow from the left one's")
	flags.StringVar(&o.Depth, "depth", "", "use the depth images on `TOPIC` in place of stereo")
	flags.Float64Var(&o.FieldDegrees, "fov", 0, "take images without a calibration to be `DEGREES` wide, with no distortion")
	flags.StringVar(&o.Calib, "calib", "", "use the calibration in `FILE` (camera_info, Kalibr, OpenCV and others), or in two files as LEFT,RIGHT")
}
