package bus

import (
	"path"

	"gswam/msgs/pixels/video"
)

// videoDepth is deep, since a dropped packet smears every picture up to the next key frame. The intake skips pictures when it is behind.
const videoDepth = video.MostWaiting / 4

// QoS says what a topic keeps for its subscribers.
type QoS struct {
	// Depth is how many messages wait for a busy live subscriber before the oldest is dropped.
	Depth int
	// Latched hands each publisher's last message to subscribers that come later.
	Latched bool
}

// QoSOf returns the QoS of topic, named as the nodes name it, before any remapping.
func QoSOf(topic string) QoS {
	switch path.Base(topic) {
	case "tf", "odom": // Poses are interpolated, so the older ones count too.
		return QoS{Depth: 1000}
	case "tf_static":
		return QoS{Depth: 100, Latched: true}
	case "grid": // Maps are subscribed to latched.
		return QoS{Depth: 1, Latched: true}
	case "tracks", "actions": // Small and quickly handled; one is needed to match each observation.
		return QoS{Depth: 8}
	case "ffmpeg", "foxglove":
		return QoS{Depth: videoDepth}
	case "diagnostics", "parameter_events":
		return QoS{Depth: 100}
	default: // A frame that waits behind another only adds delay.
		return QoS{Depth: 1}
	}
}
