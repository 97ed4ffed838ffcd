package outputs

import (
	"errors"
	"log/slog"
	"slices"
	"time"

	"gswam/msgs"
	"gswam/msgs/tf"
	"gswam/nodes/bus"
)

const (
	// rivalPatience is how long after another node's last transform the frame is still its own.
	rivalPatience = 5 * time.Second
	// ownKept transforms are remembered, to know them when they come back.
	ownKept = 256
)

// rival watches for another node that gives the ego's frame a parent. With two, every lookup in TF flickers between them.
type rival struct {
	own    []msgs.TransformStamped
	others map[string]claim // by child frame
	log    *slog.Logger
}

type claim struct {
	parent string
	static bool
	heard  time.Time
}

// YieldTF has the node publish no transform while another node publishes the ego's frame. It is for live nodes, which share their graph.
func (n *Node) YieldTF(b bus.Bus, log *slog.Logger) error {
	r := &n.rival
	r.others, r.log = map[string]claim{}, log
	listen := func(topic string, static bool) error {
		return bus.On(b, topic, func(m *msgs.TFMessage) {
			for _, t := range m.Transforms {
				if !slices.Contains(r.own, t) {
					r.others[tf.Name(t.ChildFrameID)] = claim{t.Header.FrameID, static, time.Now()}
				}
			}
		})
	}
	return errors.Join(listen("/tf", false), listen("/tf_static", true))
}

func (r *rival) noteOwn(t msgs.TransformStamped) {
	r.own = append(r.own[max(0, len(r.own)+1-ownKept):], t)
}

// has reports whether another node has the ego's frame of tracks.
func (r *rival) has(tracks *msgs.Tracks) bool {
	c, claimed := r.others[tf.Name(tracks.EgoFrame)]
	if !claimed || !c.static && time.Since(c.heard) > rivalPatience {
		return false
	}
	r.log.Warn("not publishing the ego on /tf, as another node gives its frame a parent; set odometry to tf and world_frame to that parent, or turn publish_tf off",
		"frame", tracks.EgoFrame, "parent", c.parent)
	return true
}
