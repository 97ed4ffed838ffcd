package world

import (
	"errors"
	"fmt"
	"path"

	"gswam/core/world/scene"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/nodes/bus"
)

// future is the pair of topics for one camera and horizon.
type future struct {
	image, info bus.Publisher
}

// futureTopics are by their common prefix.
type futureTopics map[string]future

// get returns a camera's topics for a horizon, which it advertises the first time. The reference camera's have no name.
func (f futureTopics) get(b bus.Bus, name string, horizon int) (future, error) {
	prefix := path.Join("gswam", name, fmt.Sprintf("future/h%d", horizon))
	if topics, advertised := f[prefix]; advertised {
		return topics, nil
	}
	image, imageErr := b.Advertise(prefix+"/image", new(msgs.Image))
	info, infoErr := b.Advertise(prefix+"/camera_info", new(msgs.CameraInfo))
	f[prefix] = future{}
	if err := errors.Join(imageErr, infoErr); err != nil {
		return future{}, err
	}
	f[prefix] = future{image, info}
	return f[prefix], nil
}

// advertise offers the reference camera's topics. The others' follow with the first frame, which names them.
func (f futureTopics) advertise(b bus.Bus, horizons []int) error {
	for _, horizon := range horizons {
		if _, err := f.get(b, "", horizon); err != nil {
			return err
		}
	}
	return nil
}

// eachFuture calls use with the topics of each camera that has been heard, at each horizon.
func (n *Node) eachFuture(cameras []scene.RigCamera, use func(camera, horizon int, topics future)) {
	for i, camera := range cameras {
		if i == 0 {
			camera.Name = ""
		}
		for _, horizon := range n.settings.Horizons {
			topics, err := n.futures.get(n.bus, camera.Name, horizon)
			if err != nil {
				n.log.Error("cannot publish a camera's future images", "camera", camera.Name, "cause", err)
			}
			if topics.image != nil && camera.Heard() {
				use(i, horizon, topics)
			}
		}
	}
}

func (n *Node) publish(f *Forecast) {
	if !f.Actions.Valid {
		return
	}
	n.publishPoints(f)
	if !n.load.draws() {
		return
	}
	views, cameras := convert.Views(f.Observation), f.Cameras()
	n.eachFuture(cameras, func(camera, horizon int, topics future) {
		header := views[camera].Camera.Header
		header.Stamp = f.Stamp(camera, horizon)
		if topics.image.Wanted() {
			bus.Send(topics.image, convert.ImageMsg(header, f.PredictedFor(camera, horizon).Colour), n.log)
		}
		if topics.info.Wanted() {
			info := convert.CameraMsg(header, cameras[camera].Camera)
			bus.Send(topics.info, &info, n.log)
		}
	})
}
