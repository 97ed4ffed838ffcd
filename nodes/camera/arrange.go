package camera

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"gswam/calib"
	"gswam/calib/rig"
	"gswam/core/geom"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/msgs/tf"
	"gswam/nodes/bus"
)

// subscribeList listens to each of the settings' cameras. They are arranged once their geometry is known.
func (in *Intake) subscribeList(b bus.Bus) (err error) {
	var topics []string
	for _, entry := range in.settings.Cameras {
		namespace, image := in.settings.listed(entry)
		if slices.Contains(topics, image) {
			return fmt.Errorf("perception.camera.cameras names %s twice; remove one", entry)
		}
		s := &stream{infoTopic: namespace + "/camera_info", rectified: in.settings.Rectified || rig.NamedRectified(image)}
		if !in.settings.Mono {
			s.depth = &stream{name: namespace + "/depth", infoTopic: namespace + "/depth/camera_info", isDepth: true}
			err = errors.Join(err, in.listen(b, s.depth, namespace+"/depth/image"))
		}
		in.listed, topics, err = append(in.listed, s), append(topics, image), errors.Join(err, in.listen(b, s, image))
	}
	if len(topics) > 2*rig.MostCameras {
		return fmt.Errorf("perception.camera.cameras has %d entries, and a rig has at most %d cameras or pairs", len(topics), rig.MostCameras)
	}
	for i, name := range rig.Names(topics) {
		in.listed[i].name = name
	}
	if path := in.settings.CalibrationFile; path != "" && err == nil {
		if in.chain, err = calib.Load(path, len(topics), calib.Hint{}); err != nil {
			return err
		}
		in.chain = calib.ForTopics(in.chain, topics)
		for i, s := range in.listed {
			s.info = convert.CalibrationMsg(msgs.Header{}, in.chain[i].Camera)
		}
	}
	return err
}

// sensors returns those of the listed streams whose lens and place are known.
func (in *Intake) sensors() (streams []*stream, sensors []rig.Sensor, onVehicle bool) {
	var frames, names []string
	heard := slices.DeleteFunc(slices.Clone(in.listed), func(s *stream) bool { return s.rate.Period() == 0 || s.info == nil })
	if len(heard) == 0 {
		return nil, nil, false
	}
	if calib.Placed(in.chain) {
		in.placeChain(slices.Index(in.listed, heard[0]))
	}
	for _, s := range heard {
		frames, names = append(frames, s.frame), append(names, s.name)
	}
	mounts, onVehicle := in.transforms.Place(in.settings.BaseFrame, frames, rig.Foremost(names))
	for i, s := range heard {
		if mounts[i] != nil {
			lens, _ := convert.Calibration(s.info) // a bad one is reported with its camera's first image
			// A rectified pair shares a frame, and P sets its cameras apart.
			if slices.Contains(frames[:i], s.frame) || slices.Contains(frames[i+1:], s.frame) {
				mounts[i].T = mounts[i].Apply(lens.RectifiedFromRaw.T().Apply(geom.Vec3{X: lens.OffsetM}))
			}
			streams, sensors = append(streams, s), append(sensors, rig.Sensor{Name: s.name, Lens: lens, EgoFromSensor: *mounts[i]})
		}
	}
	return streams, sensors, onVehicle
}

// placeChain hangs the calibration file's cameras from the frame of one of them, once.
func (in *Intake) placeChain(anchor int) {
	if in.listed[anchor].chained {
		return
	}
	in.transforms.AddChain(in.settings.BaseFrame, in.listed[anchor].frame, in.chain, anchor)
	for i, s := range in.listed {
		s.frame, s.chained = tf.ChainFrame(i), true
	}
}

// arrange makes cameras of the listed streams when all are known, or when the rest have had time enough, and again when another becomes known.
func (in *Intake) arrange(stamp time.Duration) {
	const patience = time.Second
	if in.listed == nil || in.arranged == len(in.listed) && in.onVehicle {
		return
	}
	if in.firstStamp == nil {
		in.firstStamp = &stamp
	}
	streams, sensors, onVehicle := in.sensors()
	early, same := (stamp-*in.firstStamp).Abs() < patience, len(streams) <= in.arranged && onVehicle == in.onVehicle
	if len(streams) < len(in.listed) && early || same && in.cameras != nil {
		return
	}
	groups := rig.Group(sensors, func(a, b int) bool {
		return !in.settings.Mono && rig.Synchronised(streams[a].rate, streams[b].rate, in.settings.maxSkew())
	})
	if len(groups) > rig.MostCameras {
		in.setProblem(fmt.Errorf("the rig has %d cameras, and the limit is %d; shorten perception.camera.cameras", len(groups), rig.MostCameras))
		return
	}
	in.cameras, in.arranged, in.onVehicle, in.pending, in.restart = nil, len(streams), onVehicle, nil, true
	names, axes := make([]string, len(groups)), make([]geom.Vec3, len(groups))
	for i, group := range groups {
		names[i], axes[i] = sensors[group[0]].Name, sensors[group[0]].Axis()
	}
	reference := rig.Foremost(names)
	if onVehicle {
		reference = rig.Reference(axes, func(i int) bool { return len(groups[i]) == 2 || streams[groups[i][0]].depth.heard() })
	}
	for _, i := range rig.ReferenceFirst(len(groups), reference) {
		if first := streams[groups[i][0]]; len(groups[i]) == 1 {
			in.addCamera(names[i], first).alone = true
		} else {
			second := streams[groups[i][1]]
			names[i] = rig.PairName(first.name, second.name, names)
			in.addCamera(names[i], first, second).expect(false)
		}
	}
	for _, s := range in.listed {
		if !slices.Contains(streams, s) {
			in.log.Warn("a camera lacks images, camera_info or a place in TF; going on without it until it has them", "camera", s.name)
			in.addCamera(s.name, s).alone = true
		}
	}
	in.pacer = rig.NewPacer(len(in.cameras))
}

func (s *stream) heard() bool { return s != nil && s.latest.image != nil }
