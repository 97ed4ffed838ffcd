package bags

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"gswam/calib/rig"
	"gswam/msgs"
	"gswam/msgs/convert"
)

// Summary describes a recording.
type Summary struct {
	Path       string      `json:"path"`
	Format     string      `json:"format"`
	Messages   int         `json:"messages"`
	StartNanos int64       `json:"start_ns"`
	DurationS  float64     `json:"duration_s"`
	Topics     []*Activity `json:"topics"`
	// Cameras are those that a replay would use, the reference first, each as its left, right and depth streams; if there are none, NoCameras says why.
	Cameras   []CameraSummary `json:"cameras"`
	NoCameras string          `json:"no_cameras,omitempty"`
}

// CameraSummary describes one stream of a camera.
type CameraSummary struct {
	Name        string `json:"name,omitempty"` // of a surround rig's camera
	Stream      string `json:"stream"`         // left, right or depth
	Image       string `json:"image"`
	Info        string `json:"camera_info,omitempty"`
	Calibration string `json:"calibration"`
}

// Summarize reads the recording at path through, and describes it.
func Summarize(ctx context.Context, path string, options Options) (*Summary, error) {
	recording, err := Open(path, options)
	if err != nil {
		return nil, err
	}
	defer recording.Close()
	s := &Summary{Path: path, Format: recording.Format, Cameras: []CameraSummary{}}
	if s.Topics, err = recording.activities(ctx); err != nil {
		return nil, err
	}
	first, last := int64(math.MaxInt64), int64(math.MinInt64)
	for _, topic := range s.Topics {
		if s.Messages += topic.Count; topic.Count > 0 {
			first, last = min(first, topic.FirstNanos), max(last, topic.LastNanos)
			s.StartNanos, s.DurationS = first, time.Duration(last-first).Seconds()
		}
	}
	if cameras, err := recording.Cameras(options); err != nil {
		s.NoCameras = strings.TrimPrefix(err.Error(), path+": ")
	} else {
		s.Cameras = cameras.summaries()
	}
	return s, nil
}

func (c *Cameras) summaries() (all []CameraSummary) {
	for i, camera := range c.Rig {
		for which, s := range camera.Streams {
			if s == nil {
				continue
			}
			summary := CameraSummary{Name: camera.Name, Stream: [...]string{"left", "right", "depth"}[which], Image: s.Image.Name}
			if s.Info != nil {
				summary.Info = s.Info.Name
			}
			if s.info != nil {
				summary.Calibration = describe(c.message(route{camera: i, stream: which}, s.info, 0).Value.(*msgs.CameraInfo))
			}
			if baselineM := s.lens().OffsetM - camera.left().lens().OffsetM; which == rig.Right && baselineM != 0 {
				summary.Calibration += fmt.Sprintf(", baseline %.4f m", baselineM)
			} else if which == rig.Right {
				summary.Calibration += ", no baseline in camera_info"
			}
			all = append(all, summary)
		}
	}
	return all
}

func describe(info *msgs.CameraInfo) string {
	camera, err := convert.Calibration(info)
	if err != nil {
		return "unusable: " + err.Error()
	} else if camera == camera.AlreadyRectified() {
		camera.Model = "rectified"
	}
	return fmt.Sprintf("%dx%d, focal length %.1f px, %s", info.Width, info.Height, camera.Rectified.Fx, camera.Model)
}

// title names a stream for people.
func (s *Summary) title(c CameraSummary) string {
	paired := slices.ContainsFunc(s.Cameras, func(other CameraSummary) bool { return other.Name == c.Name && other.Stream == "right" })
	switch {
	case c.Name == "":
		return map[string]string{"left": "Left camera", "right": "Right camera", "depth": "Depth"}[c.Stream]
	case c == s.Cameras[0] && !paired:
		return c.Name + " (reference)"
	case c == s.Cameras[0]:
		return c.Name + " (reference, left)"
	case paired || c.Stream == "depth":
		return c.Name + " (" + c.Stream + ")"
	}
	return c.Name
}

// printable returns a recording's own text with its control characters escaped.
func printable(text string) string {
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}

// Print writes s as a table for people.
func (s *Summary) Print(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	start := time.Unix(0, s.StartNanos).UTC().Format("2006-01-02 15:04:05.000 UTC")
	fmt.Fprintf(table, "%s: %s\n%d messages over %.3f s from %s\n\n", s.Path, s.Format, s.Messages, s.DurationS, start)
	fmt.Fprintln(table, "TOPIC\tTYPE\tCOUNT\tSIZE\tRATE\tGAPS\tLONGEST STEP")
	for _, t := range s.Topics {
		timing := "-\t-\t-"
		if t.RateHz > 0 {
			timing = fmt.Sprintf("%.2f Hz\t%d\t%.3f s", t.RateHz, t.Gaps, t.LongestStepS)
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\n", printable(t.Name), printable(t.Type), t.Count, humanize.Bytes(uint64(t.Bytes)), timing)
	}
	if fmt.Fprintln(table); s.NoCameras != "" {
		fmt.Fprintln(table, "No cameras to use:", s.NoCameras)
	}
	for _, c := range s.Cameras {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", s.title(c), printable(c.Image), printable(c.Info), c.Calibration)
	}
	return table.Flush()
}
