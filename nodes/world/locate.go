package world

import (
	"errors"
	"fmt"

	"gswam/core/geom"
	"gswam/core/world"
	"gswam/core/world/mapfile"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/nodes/bus"
)

// startMap is the saved map that the node starts in.
type startMap struct {
	file     *mapfile.Map
	tf       bus.Publisher
	location world.Location
	// everLocated and warned keep the log to one line for each piece of news.
	everLocated, warned bool
}

// openStartMap loads the map that the settings name, if they name one, and listens for hints of the pose in it.
func (n *Node) openStartMap(path string) error {
	if path == "" {
		return nil
	}
	file, err := mapfile.Open(path)
	if err != nil {
		return fmt.Errorf("world.start_map: %w", err)
	}
	saved, err := file.Saved()
	if err != nil {
		return errors.Join(fmt.Errorf("world.start_map: %w", err), file.Close())
	}
	n.world.StartIn(saved)
	n.startMap = &startMap{file: file, location: world.Searching}
	n.startMap.tf, err = n.bus.Advertise("/tf", new(msgs.TFMessage))
	return errors.Join(err, bus.On(n.bus, "/initialpose", func(m *msgs.PoseWithCovarianceStamped) {
		if m.Header.FrameID != n.settings.MapFrame {
			n.log.Warn("ignored an initial pose that is not in the map's frame", "frame", m.Header.FrameID, "map_frame", n.settings.MapFrame)
			return
		}
		n.world.Hint(convert.Pose(m.Pose.Pose).T)
	}))
}

// publishLocation says when the vehicle finds or loses its place, and publishes the transform from the map to odometry while it has one.
func (n *Node) publishLocation(f *Forecast) {
	const patienceS = 2
	s := n.startMap
	if s == nil {
		return
	}
	switch changed := f.Location != s.location; {
	case changed && f.Location == world.Located:
		s.everLocated = true
		n.log.Info("found the vehicle's place in the saved map", "frame", n.frameNumber)
	case changed && f.Location == world.Beyond:
		n.log.Warn("the vehicle has left the saved map; its pose there now rests on odometry", "frame", n.frameNumber)
	case changed:
		n.log.Warn("lost the vehicle's place in the saved map; searching again", "frame", n.frameNumber)
	case f.Snapshot.StampS > patienceS:
		n.warnIfNeverLocated()
	}
	s.location = f.Location
	if f.Location != world.Searching && f.Observation.Tracks.Valid {
		odometry := f.Observation.Tracks.Header
		bus.Send(s.tf, &msgs.TFMessage{Transforms: []msgs.TransformStamped{{
			Header: msgs.Header{Stamp: odometry.Stamp, FrameID: n.settings.MapFrame}, ChildFrameID: odometry.FrameID,
			Transform: convert.TransformMsg(f.Snapshot.MapFromWorld()),
		}}}, n.log)
	}
}

func (n *Node) warnIfNeverLocated() {
	if s := n.startMap; s != nil && !s.everLocated && !s.warned {
		s.warned = true
		n.log.Warn("the vehicle is not in the saved map, as far as the cameras can tell; poses stay in odometry's frame until it is")
	}
}

// MapFromOutput returns the pose of the actions' frame in the saved map that the node started in. It returns false while there is none.
func (f *Forecast) MapFromOutput() (pose geom.Pose, found bool) {
	return f.Snapshot.MapFromWorld().Mul(worldFromOutput(f.Observation, f.Actions)), f.Location == world.Located || f.Location == world.Beyond
}
