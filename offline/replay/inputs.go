package replay

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gswam/bags"
	"gswam/calib/rig"
	"gswam/core/geom"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/nodes/camera"
	"gswam/offline/street"
)

// Input is a stream of camera messages.
type Input struct {
	// Name says what it is to a reader; Path is the file or folder, if there is one.
	Name, Path string
	// Frames counts the reference camera's images.
	Frames int
	// Cameras lists the rig, with the reference first; Messages come on their topics. Nil is one camera, which Stereo describes.
	Cameras  []rig.Camera
	Stereo   bool // some camera is a pair, or has depth images
	Messages iter.Seq2[bags.Message, error]
}

// cameraSettings tells perception the input's rig, so that it waits for no camera that is not there.
func (job Job) cameraSettings() camera.Settings {
	settings := job.Settings.Perception.Camera
	settings.Mono, settings.Recorded = settings.Mono || !job.Input.Stereo, job.Input.Cameras
	if settings.Recorded == nil {
		settings.Recorded = []rig.Camera{{Stereo: job.Input.Stereo}}
	}
	return settings
}

// FromRig returns the input whose messages come on the topics of some cameras.
func FromRig(name string, frames int, cameras []rig.Camera, messages iter.Seq2[bags.Message, error]) Input {
	ended := func(yield func(bags.Message, error) bool) {
		for message, err := range messages {
			if !yield(message, err) || err != nil {
				return
			}
		}
		if len(cameras) > 1 { // the last frame may be waiting for an image
			yield(bags.Message{Topic: camera.EndTopic, Value: new(msgs.String), Frame: bags.NoFrame}, nil)
		}
	}
	stereo := slices.ContainsFunc(cameras, func(c rig.Camera) bool { return c.Stereo || c.Depth })
	return Input{Name: name, Frames: frames, Cameras: cameras, Stereo: stereo, Messages: ended}
}

// FromRecording returns the input of an opened recording. sequence is the KITTI sequence that it was opened with, if any.
func FromRecording(cameras *bags.Cameras, sequence string) Input {
	// The name's last element is the report's title, which "." or "drive/" would not give.
	path, _ := filepath.Abs(cameras.Path) // it fails only without a working directory, where nothing would have opened
	input := FromRig(strings.TrimSpace(path+" "+sequence), cameras.FrameCount, cameras.Layout(), cameras.Messages())
	input.Path = cameras.Path
	return input
}

// Street is a generated street.
type Street interface {
	Rig() geom.Rig
	Frame(n int) street.Frame
}

// FromStreet returns what a stereo camera sends on a stretch of a generated street.
func FromStreet(s Street, frames bags.Range) Input {
	rig := s.Rig()
	messages := func(yield func(bags.Message, error) bool) {
		for number := frames.First; number < frames.End; number++ {
			stamp := msgs.Time{}.Add(time.Duration(number) * time.Duration(street.PeriodS*float64(time.Second)))
			left, right := msgs.Header{Stamp: stamp, FrameID: "left"}, msgs.Header{Stamp: stamp, FrameID: "right"}
			leftInfo, rightInfo := convert.CameraMsg(left, rig.Camera), convert.CameraMsg(right, rig.Camera)
			rightInfo.P[3] = -rig.FocalBaseline()
			pair := s.Frame(number)
			for _, message := range []bags.Message{
				{Topic: bags.LeftInfo, Value: &leftInfo, Frame: bags.NoFrame},
				{Topic: bags.RightInfo, Value: &rightInfo, Frame: bags.NoFrame},
				{Topic: bags.LeftImage, Value: convert.ImageMsg(left, pair.Left), Frame: number},
				{Topic: bags.RightImage, Value: convert.ImageMsg(right, pair.Right), Frame: bags.NoFrame},
			} {
				if message.TimeNanos = stamp.Nanos(); !yield(message, nil) {
					return
				}
			}
		}
	}
	return Input{Name: "Generated street", Frames: frames.End - frames.First, Stereo: true, Messages: messages}
}

// InMemory reads the whole input now, and returns one that gives the same again at no cost.
func (in Input) InMemory() Input {
	var messages []bags.Message
	var errs []error
	for message, err := range in.Messages {
		messages, errs = append(messages, message), append(errs, err)
	}
	in.Messages = func(yield func(bags.Message, error) bool) {
		for i, message := range messages {
			if !yield(message, errs[i]) {
				return
			}
		}
	}
	return in
}
