package world

import (
	"errors"
	"fmt"

	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/nodes/bus"
)

// future is the pair of topics for one horizon.
type future struct {
	image, info bus.Publisher
}

// futureTopics are by horizon.
type futureTopics map[int]future

func (f futureTopics) advertise(b bus.Bus, horizons []int) error {
	for _, horizon := range horizons {
		if _, advertised := f[horizon]; advertised {
			continue
		}
		image, imageErr := b.Advertise(fmt.Sprintf("gswam/future/h%d/image", horizon), new(msgs.Image))
		info, infoErr := b.Advertise(fmt.Sprintf("gswam/future/h%d/camera_info", horizon), new(msgs.CameraInfo))
		if err := errors.Join(imageErr, infoErr); err != nil {
			return err
		}
		f[horizon] = future{image, info}
	}
	return nil
}

func (n *Node) publish(f *Forecast) {
	if !f.Actions.Valid {
		return
	}
	n.publishPoints(f)
	if !n.load.draws() {
		return
	}
	for _, horizon := range n.settings.Horizons {
		future, header := n.futures[horizon], f.Observation.Camera.Header
		header.Stamp = f.Stamp(horizon)
		if future.image.Wanted() {
			bus.Send(future.image, convert.ImageMsg(header, f.Predicted(horizon).Colour), n.log)
		}
		if future.info.Wanted() {
			info := convert.CameraMsg(header, f.Prediction.Camera)
			bus.Send(future.info, &info, n.log)
		}
	}
}
