// Package outputs repeats gswam's tracks and actions in the standard messages that other software reads.
package outputs

import (
	"errors"
	"log/slog"

	"gswam/msgs"
	"gswam/nodes/bus"
)

// Settings holds the choices of which messages to send.
type Settings struct {
	PublishTF bool `mapstructure:"publish_tf" live:"true" help:"Publish the ego's pose on /tf. A frame has one parent, so it never is with external odometry, or while another node publishes that frame."`
}

// DefaultSettings returns the settings of a vehicle that has no other odometry.
func DefaultSettings() Settings { return Settings{PublishTF: true} }

// Node publishes gswam/odometry and /tf from gswam/tracks, and gswam/objects, gswam/detections and gswam/markers from gswam/actions.
type Node struct {
	settings Settings
	rival    rival
}

// New starts the outputs on b.
func New(b bus.Bus, s Settings, log *slog.Logger) (*Node, error) {
	n := &Node{settings: s}
	return n, errors.Join(
		relay(b, "gswam/tracks", "gswam/odometry", log, Odometry),
		relay(b, "gswam/tracks", "/tf", log, n.transform),
		relay(b, "gswam/actions", "gswam/objects", log, Objects),
		relay(b, "gswam/actions", "gswam/detections", log, Detections),
		relay(b, "gswam/actions", "gswam/markers", log, Markers),
	)
}

// Configure applies changed settings. Call it in turn with the node's handlers.
func (n *Node) Configure(s Settings) { n.settings = s }

// transform gives nothing while odometry is lost: TF has no flag for that, and a failed lookup is safer than a guess.
func (n *Node) transform(tracks *msgs.Tracks) *msgs.TFMessage {
	if !n.settings.PublishTF || tracks.ExternalPose || !tracks.Valid || n.rival.has(tracks) {
		return nil
	}
	message := Transform(tracks)
	n.rival.noteOwn(message.Transforms[0])
	return message
}

// relay publishes what translate makes of each message, unless that is nil or nobody listens.
func relay[In, Out any, PIn bus.Pointer[In], POut bus.Pointer[Out]](b bus.Bus, from, to string, log *slog.Logger, translate func(PIn) POut) error {
	output, err := b.Advertise(to, POut(new(Out)))
	if errors.Is(err, bus.ErrNotInstalled) {
		log.Info("not publishing "+to, "cause", err)
		return nil
	}
	if err != nil {
		return err
	}
	return bus.On(b, from, func(in PIn) {
		if !output.Wanted() {
			return
		}
		if out := translate(in); out != nil {
			bus.Send(output, out, log)
		}
	})
}
