package video

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gswam/msgs"
)

// IsFile reports whether a path is named as a video file, and whether its kind holds the times of its frames.
func IsFile(path string) (is, timed bool) {
	extension := strings.ToLower(filepath.Ext(path))
	timed = slices.Contains(strings.Fields(".mp4 .m4v .mov .mkv .webm .avi .ts .mts .m2ts .mpg .mpeg .wmv .flv .3gp"), extension)
	return timed || slices.Contains(strings.Fields(".h264 .264 .h265 .265 .hevc .mjpeg .mjpg"), extension), timed
}

// File is a video file that is read from its start.
type File struct {
	// Times are those of its frames by the container, from the first. A damaged file has fewer frames.
	Times []time.Duration

	input   []string
	process *process
	next    int
	start   time.Duration
	ended   bool
}

// OpenFile lists the frames of the first video stream in a file, without decoding them.
func OpenFile(path string) (*File, error) {
	f := &File{input: []string{"-i", "file:" + path}}
	cmd, complaints, err := command(slices.Concat(f.input, []string{"-map", "0:v:0", "-c", "copy", "-f", "framecrc", "pipe:1"})...)
	if err != nil {
		return nil, err
	}
	listing, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%w; check that the file holds video, and is whole", complaints.explain(err))
	}
	var numerator, denominator, stream, decoded float64
	for line := range strings.Lines(string(listing)) {
		if _, err := fmt.Sscanf(line, "%g, %g,", &stream, &decoded); err == nil && denominator > 0 {
			f.Times = append(f.Times, time.Duration(decoded*numerator/denominator*1e9))
		} else {
			_, _ = fmt.Sscanf(line, "#tb 0: %g/%g", &numerator, &denominator) // other lines say nothing of time
		}
	}
	if len(f.Times) == 0 {
		return nil, errors.New("it holds no video frames")
	}
	for i := range slices.Backward(f.Times) {
		f.Times[i] -= f.Times[0]
	}
	return f, nil
}

// Frame returns a frame, upright and with square pixels, stamped from the first one. It is nil past the end.
// Asking for an earlier one than the last starts the decoding again.
func (f *File) Frame(index int) (image *msgs.Image, err error) {
	if f.process == nil || index < f.next {
		f.Close()
		if f.process, err = start("scale='if(gt(sar,0),iw*sar,iw)':ih,", f.input...); err != nil {
			return nil, err
		}
		f.next, f.ended = 0, false
	}
	for ; f.next <= index && !f.ended; f.next++ {
		var at time.Duration
		if image, at, err = f.process.next(); err != nil {
			if f.ended = true; errors.Is(err, io.EOF) {
				return nil, nil //nolint:nilnil // The end is no fault.
			}
			return nil, err
		}
		if f.next == 0 {
			f.start = at
		}
		image.Header.Stamp = msgs.Time{}.Add(at - f.start)
	}
	return image, nil
}

// Close stops the decoding.
func (f *File) Close() {
	if f.process != nil {
		f.process.stop()
	}
	f.process = nil
}
