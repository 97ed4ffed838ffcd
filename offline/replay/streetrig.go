package replay

import (
	"cmp"
	"slices"
	"time"

	"gswam/bags"
	"gswam/calib/rig"
	"gswam/core/geom"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/offline/street"
)

// FromStreetRig returns what a rig sends on a stretch of a generated street. Its first camera must look ahead.
func FromStreetRig(s *street.Street, cameras []street.Camera, frames bags.Range) Input {
	var layout []rig.Camera
	mounts := new(msgs.TFMessage)
	for _, c := range cameras {
		layout = append(layout, rig.Camera{Name: c.Name, Stereo: c.BaselineM > 0})
		mounts.Transforms = append(mounts.Transforms, msgs.TransformStamped{
			Header: msgs.Header{FrameID: "base_link"}, ChildFrameID: c.Name, Transform: convert.TransformMsg(c.EgoFromCamera),
		})
	}
	messages := func(yield func(bags.Message, error) bool) {
		due := []bags.Message{{Topic: bags.StaticTF, Value: mounts, Frame: bags.NoFrame}}
		for number := frames.First; number < frames.End; number++ {
			for i, c := range cameras {
				sent := cameraMessages(layout[i], c.Rig, c.Name, s.FrameOf(c, number))
				if i == 0 {
					sent[len(sent)/2].Frame = number
				}
				due = append(due, sent...)
			}
			slices.SortStableFunc(due, func(a, b bags.Message) int { return cmp.Compare(a.TimeNanos, b.TimeNanos) })
			for _, message := range due {
				if !yield(message, nil) {
					return
				}
			}
			due = nil
		}
	}
	return FromRig("Generated street", frames.End-frames.First, layout, messages)
}

// cameraMessages returns the calibrations of a camera's sides, and then their images.
func cameraMessages(topics rig.Camera, r geom.Rig, frameID string, frame street.Frame) []bags.Message {
	const startS = 1 // since a camera may fire before its frame's time
	header := msgs.Header{Stamp: msgs.Time{}.Add(time.Duration((startS + frame.Stamp) * float64(time.Second))), FrameID: frameID}
	message := func(topic string, value msgs.Message) bags.Message {
		return bags.Message{Topic: topic, Value: value, TimeNanos: header.Stamp.Nanos(), Frame: bags.NoFrame}
	}
	leftInfo, rightInfo := convert.CameraMsg(header, r.Camera), convert.CameraMsg(header, r.Camera)
	info, image := message(topics.InfoTopic(rig.Left), &leftInfo), message(topics.ImageTopic(rig.Left), convert.ImageMsg(header, frame.Left))
	if frame.Right == nil {
		return []bags.Message{info, image}
	}
	rightInfo.P[3] = -r.FocalBaseline()
	return []bags.Message{info, message(topics.InfoTopic(rig.Right), &rightInfo), image, message(topics.ImageTopic(rig.Right), convert.ImageMsg(header, frame.Right))}
}
