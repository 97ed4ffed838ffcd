package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	coreworld "gswam/core/world"
	"gswam/internal/settings"
	"gswam/msgs"
	"gswam/nodes/bus"
	"gswam/nodes/health"
	"gswam/nodes/outputs"
	"gswam/nodes/parameters"
	"gswam/nodes/perception"
	"gswam/nodes/policy"
	"gswam/nodes/ros"
	"gswam/nodes/world"
)

// dropCountPeriod is how often perception is told of the images that never reached it.
const dropCountPeriod = 100 * time.Millisecond

// role is one of the three nodes. They start in this order, so that each finds its inputs within the process if they are there.
type role struct {
	name  string
	input health.Input
	start func(*member, *Settings) error
}

var roles = []role{
	{"perception", health.Input{Name: "images"}, startPerception},
	{"policy", health.Input{Name: "tracks", Needs: [][]string{{"gswam/tracks"}}}, startPolicy},
	{"world", health.Input{Name: "observations with actions", Needs: [][]string{{"gswam/observation"}, {"gswam/actions"}}}, startWorld},
}

// member is a ROS node whose tracks or actions are counted for /diagnostics as they go out.
type member struct {
	ros.Node
	monitor *health.Monitor
	// configure applies changed settings, and finish is called after the last handler.
	configure, finish func() error
}

// Run runs the node of that name, or all, in the ROS graph until ctx ends. rosArgs is the command line from --ros-args on.
func Run(ctx context.Context, name string, s Settings, rosArgs []string) (err error) {
	chosen := slices.DeleteFunc(slices.Clone(roles), func(r role) bool { return name != r.name && name != "all" })
	if len(chosen) == 0 {
		return fmt.Errorf("there is no node %q; choose perception, policy, world or all", name)
	}
	process, err := ros.Open(rosArgs)
	if err != nil {
		return err
	}
	var members []*member
	defer func() {
		err = errors.Join(err, process.Close())
		for _, m := range members {
			err = errors.Join(err, m.finish())
		}
	}()
	for _, r := range chosen {
		node, err := process.Node("gswam_" + r.name)
		if err != nil {
			return err
		}
		m := &member{Node: node, configure: func() error { return nil }, finish: func() error { return nil }}
		members = append(members, m)
		// As a handler, so that no message meets a node that is half made.
		if doErr := node.Do(func() { err = m.join(r, s) }); doErr != nil || err != nil {
			return cmp.Or(doErr, err)
		}
		node.Log().Info("started")
	}
	<-ctx.Done()
	return nil
}

// join starts a node on its own copy of the settings, which its parameters then change.
func (m *member) join(r role, s Settings) (err error) {
	var clock struct {
		UseSimTime bool `mapstructure:"use_sim_time" live:"true" help:"Take the time from /clock, as when a bag is played."`
	}
	own, all := settings.Fields(&clock), settings.Fields(&s)
	for i := range all {
		var section string
		if section, all[i].Key, _ = strings.Cut(all[i].Key, "."); section == r.name {
			own = append(own, all[i])
		}
	}
	if err := parameters.Apply(m.Overrides(), m.Name(), own, all, m.Log()); err != nil {
		return err
	}
	if r.name == "perception" {
		r.input.Needs = s.Perception.Camera.ImageTopics()
	}
	if m.monitor, err = health.Start(m.Node, m.Name(), r.input, m.Log()); err != nil {
		return err
	}
	if err := r.start(m, &s); err != nil {
		return err
	}
	apply := func() error { return errors.Join(m.UseSimTime(clock.UseSimTime), m.configure()) }
	return errors.Join(apply(), parameters.Serve(m, m.Name(), own, apply, m.Log()))
}

func startPerception(m *member, s *Settings) error {
	m.SetImageReliability(s.Transport.CameraReliability)
	node, err := perception.New(m, s.Perception, m.Log())
	if err != nil {
		return err
	}
	m.Every(dropCountPeriod, func() { node.NoteDropped(droppedImages(m.Traffic(), s.Perception.Camera.ImageTopics())) })
	m.monitor.Details = func() health.Details {
		c := node.Counters()
		details := health.Details{Problem: cmp.Or(node.Problem(), node.PoseProblem()), Values: []msgs.KeyValue{
			health.Value("restarts", c.Restarts), health.Value("unpaired images", c.Unpaired), health.Value("late frames", c.Late),
			health.Value("damaged frames", c.Damaged), health.Value("uncalibrated frames", c.Uncalibrated),
		}}
		centrePx, worstPx := node.DisparityBias()
		details.Values = append(details.Values,
			health.Value("disparity bias at the centre (px)", fmt.Sprintf("%.2f", centrePx)), health.Value("disparity bias at worst (px)", fmt.Sprintf("%.2f", worstPx)))
		for _, n := range node.Models().Networks {
			details.Values = append(details.Values, health.Value(n.Name+" provider", n.Provider), health.Value(n.Name+" time (ms)", n.Took().Milliseconds()))
		}
		return details
	}
	m.finish = func() error {
		node.Models().Close()
		return nil
	}
	return bus.Answer(m, "gswam/reset", func(*msgs.TriggerRequest) *msgs.TriggerResponse {
		node.Reset()
		return &msgs.TriggerResponse{Success: true, Message: "odometry, tracks and the map start afresh at the next frame"}
	})
}

func droppedImages(traffic []bus.Traffic, imageTopics [][]string) (total uint64) {
	topics := slices.Concat(imageTopics...)
	for _, t := range traffic {
		if slices.Contains(topics, t.Topic) {
			total += t.Dropped + t.Lost
		}
	}
	return total
}

func startPolicy(m *member, s *Settings) error {
	node, err := policy.New(m, s.Policy, m.Log())
	if err != nil {
		return err
	}
	repeater, err := outputs.New(m, s.Outputs, m.Log())
	if err == nil {
		err = repeater.YieldTF(m, m.Log())
	}
	m.monitor.Details = func() health.Details { return health.Details{Problem: node.Problem()} }
	m.configure = func() error {
		node.Configure(s.Policy)
		repeater.Configure(s.Outputs)
		return nil
	}
	return err
}

var locations = map[coreworld.Location]string{coreworld.Searching: "searching", coreworld.Located: "located", coreworld.Beyond: "beyond it"}

func startWorld(m *member, s *Settings) error {
	var node *world.Node
	node, err := world.New(m, s.World, world.Hooks{Forecast: func(f *world.Forecast) {
		m.monitor.Finished(f.Actions.Header.Stamp, integrityOf(f.Actions))
		values := []msgs.KeyValue{health.Value("splats", f.Snapshot.Splats()), health.Value("map memory (MB)", f.Snapshot.Bytes()>>20)}
		values = append(values, health.Value("work shed", cmp.Or(node.Shed(), "none")))
		if place, inSavedMap := locations[f.Location]; inSavedMap {
			values = append(values, health.Value("place in the start map", place))
		}
		m.monitor.Details = func() health.Details { return health.Details{Values: values} }
	}}, m.Log())
	if err != nil {
		return err
	}
	m.configure, m.finish = func() error { return node.Configure(s.World) }, node.Close
	if s.World.MapPath != "" {
		if err := node.RecordMap(s.World.MapPath); err != nil {
			return err
		}
	}
	return node.Serve(m)
}

func (m *member) Advertise(topic string, prototype msgs.Message) (bus.Publisher, error) {
	publisher, err := m.Node.Advertise(topic, prototype)
	return counted{publisher, m.monitor}, err
}

type counted struct {
	bus.Publisher
	monitor *health.Monitor
}

func (c counted) Publish(message msgs.Message) error {
	switch m := message.(type) {
	case *msgs.Tracks:
		c.monitor.Finished(m.Header.Stamp, health.Integrity{Valid: m.Valid, RangeM: m.RangeM, Faults: m.Faults})
	case *msgs.ActorActions:
		c.monitor.Finished(m.Header.Stamp, integrityOf(m))
	}
	return c.Publisher.Publish(message)
}

func integrityOf(actions *msgs.ActorActions) health.Integrity {
	return health.Integrity{Valid: actions.Valid, RangeM: actions.RangeM, Faults: actions.Faults}
}
