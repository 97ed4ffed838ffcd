// Package folder turns folders of images (KITTI, EuRoC, TUM RGB-D or plain) into the messages that a camera would send.
package folder

import (
	"cmp"
	"fmt"
	"image"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gswam/bags/record"
	"gswam/calib"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/msgs/pixels"
)

// Options choose what to read.
type Options struct {
	Sequence string           // of a folder that holds several
	Calib    string           // replaces the folder's own calibration
	Mono     bool             // leaves out the right camera
	Keep     func(n int) bool // chooses frames by number
	Log      *slog.Logger     // is told whatever is assumed about time
}

// Frame is one image file.
type Frame struct {
	Path   string
	Number int
	Nanos  int64
}

// Folder is an opened folder of images.
type Folder struct {
	record.Index
	Format string
	// Frames holds the chosen images of the left camera, then the right or depth ones if there are any.
	Frames [][]Frame
	// First and Last are the numbers of the folder's first and last frames, whether chosen or not.
	First, Last int
	// Uncalibrated says why there are no camera_info topics, or is nil.
	Uncalibrated error
}

// Open lists the images under path and reads their calibration and times.
func Open(path string, options Options) (*Folder, error) {
	l, err := findLayout(path, options.Sequence)
	if err != nil {
		return nil, err
	}
	if options.Mono {
		l.cameras = l.cameras[:1]
	}
	return l.open(options, true)
}

// open reads a layout. If the calibration has the first camera on the right, and its folder does not say left, they may change places.
func (l layout) open(options Options, mayCross bool) (*Folder, error) {
	all, err := l.frames(options.Log)
	if err != nil {
		return nil, err
	}
	f := &Folder{Format: l.format, First: all[0][0].Number, Last: all[0][len(all[0])-1].Number}
	for _, frames := range all {
		f.Frames = append(f.Frames, slices.DeleteFunc(slices.Clone(frames), func(frame Frame) bool { return !options.Keep(frame.Number) }))
	}
	if err := l.checkPairs(f.Frames); err != nil || len(f.Frames[0]) == 0 {
		return f, err
	}
	hint := calib.Hint{Grey: l.grey}
	if hint.Width, hint.Height, err = imageSize(f.Frames[0]); err != nil {
		return nil, err
	}
	cameras, crossed, err := l.calibration(options.Calib, hint, options.Mono)
	if _, named := withoutSide(filepath.Base(l.cameras[0]), 0); crossed && mayCross && !named && l.sides == nil && !l.depth && len(l.cameras) == 2 {
		l.cameras, l.times = []string{l.cameras[1], l.cameras[0]}, []string{l.times[1], l.times[0]}
		return l.open(options, false)
	}
	if f.Uncalibrated = err; err == nil && cameras[0].Assumed != "" {
		options.Log.Warn(cameras[0].Assumed)
	}
	f.addCamera("left", f.Frames[0], cameras)
	if len(f.Frames) > 1 && l.depth {
		if len(cameras) > 0 && cameras[0].DepthUnitM > 0 {
			l.depthUnitM = cameras[0].DepthUnitM
		}
		f.addDepth(f.Frames[1], l.depthUnitM)
	} else if len(cameras) > 1 || len(f.Frames) > 1 {
		f.addCamera("right", f.Frames[len(f.Frames)-1], cameras[min(1, len(cameras)):])
	}
	return f, nil
}

// imageSize returns that of the first image whose header is whole.
func imageSize(frames []Frame) (width, height int, err error) {
	const mostTried = 10
	for _, frame := range frames[:min(len(frames), mostTried)] {
		data, readErr := readImage(frame.Path)
		if readErr != nil {
			return 0, 0, readErr
		}
		width, height, readErr = pixels.Size(data)
		if readErr == nil {
			return width, height, nil
		}
		err = cmp.Or(err, damaged(frame.Path, readErr))
	}
	return 0, 0, err
}

func damaged(path string, cause error) error {
	return fmt.Errorf("%s: %w; replace the file, or leave it out with --frames", path, cause)
}

// calibration returns a camera for each of the layout's, or two if each image holds two views, or none.
func (l layout) calibration(override string, hint calib.Hint, mono bool) (cameras []calib.Mounted, crossed bool, err error) {
	path := cmp.Or(override, firstExisting(l.calibrations...))
	if known := tumLens(l.root); path == "" && known != nil && l.depthUnitM == tumUnitM {
		return known, false, nil
	} else if path == "" {
		return nil, false, fmt.Errorf("there is no calibration at %s; put it there, or name one with --calib, or give the images' width in degrees with --fov", l.calibrations[0])
	}
	count := len(l.cameras)
	if l.depth {
		count = 1
	} else if all, _ := calib.Load(path, 2, hint); len(all) > 1 && !mono && calib.HoldsTwoViews(image.Pt(hint.Width, hint.Height), all[0].Camera) {
		count = 2
	}
	return calib.LoadRig(path, count, hint)
}

// addDepth adds the topic and spans of depth images, whose unit is a millimetre unless it is given.
func (f *Folder) addDepth(frames []Frame, unitM float64) {
	topic := record.TopicOf("/depth/image/compressedDepth", new(msgs.CompressedImage))
	if unitM != 0 {
		topic = record.TopicOf("/depth/image", new(msgs.Image))
	}
	f.Topics, topic.Count = append(f.Topics, topic), len(frames)
	for _, frame := range frames {
		f.Spans = append(f.Spans, record.Span{StartNanos: frame.Nanos, Load: func(wanted record.Filter) ([]record.Record, error) {
			if !wanted(topic) {
				return nil, nil
			}
			data, err := readImage(frame.Path)
			message := depthMessage(msgs.Header{Stamp: msgs.TimeFromNanos(frame.Nanos), FrameID: "left_camera_optical"}, data, unitM)
			return []record.Record{{Topic: topic, TimeNanos: frame.Nanos, Data: msgs.Marshal(message)}}, err
		}})
	}
}

// addCamera adds a camera's topics and spans; the first of calibrations, if there is one, is its own.
func (f *Folder) addCamera(side string, frames []Frame, calibrations []calib.Mounted) {
	images := record.TopicOf("/"+side+"/image/compressed", new(msgs.CompressedImage))
	infos := record.TopicOf("/"+side+"/camera_info", new(msgs.CameraInfo))
	images.Count, infos.Count = len(frames), len(frames)
	if f.Topics = append(f.Topics, images); len(calibrations) > 0 {
		f.Topics = append(f.Topics, infos)
	}
	for _, frame := range frames {
		f.Spans = append(f.Spans, record.Span{StartNanos: frame.Nanos, Load: func(wanted record.Filter) ([]record.Record, error) {
			header := msgs.Header{Stamp: msgs.TimeFromNanos(frame.Nanos), FrameID: side + "_camera_optical"}
			var found []record.Record
			if len(calibrations) > 0 && wanted(infos) {
				info := convert.CalibrationMsg(header, calibrations[0].Camera)
				found = append(found, record.Record{Topic: infos, TimeNanos: frame.Nanos, Data: msgs.Marshal(info)})
			}
			if !wanted(images) {
				return found, nil
			}
			data, err := readImage(frame.Path)
			image := &msgs.CompressedImage{Header: header, Format: formats[strings.ToLower(filepath.Ext(frame.Path))], Data: data}
			return append(found, record.Record{Topic: images, TimeNanos: frame.Nanos, Data: msgs.Marshal(image)}), err
		}})
	}
}

func readImage(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; restore the image, or leave it out with --frames", err)
	}
	defer file.Close()
	about, err := file.Stat()
	if err == nil {
		err = record.CheckSize("file", uint64(about.Size()), record.MaxMessageBytes)
	}
	if err != nil {
		return nil, damaged(path, err)
	}
	data := make([]byte, about.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}
