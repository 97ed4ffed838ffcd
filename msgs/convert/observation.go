package convert

import (
	"fmt"
	"slices"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/world/scene"
	"gswam/msgs"
)

// ObservationMsg returns a message that shares the pixels of views, of which the first is the reference camera's.
// Its actors are those of tracks, and headers are the images'.
func ObservationMsg(views []*scene.Observation, headers []msgs.Header, tracks *msgs.Tracks) *msgs.Observation {
	all := make([]msgs.View, len(views))
	for i, o := range views {
		all[i] = msgs.View{
			Name: o.Name, Camera: CameraMsg(headers[i], o.Camera), RangeM: o.RangeM,
			EgoFromCamera: TransformMsg(Transform(tracks.EgoFromCamera).Mul(o.ReferenceFromCamera)), WorldFromCamera: TransformMsg(o.WorldFromCamera),
			GroundUp: VectorMsg(o.Ground.Up), CameraHeight: o.Ground.CameraHeightM,
			InverseDepth: o.InverseDepth, Measured: o.Measured, Owner: o.InstanceID, DriftU: o.ResidualU, DriftV: o.ResidualV, Doubt: o.FlowSigma,
		}
		if o.Colour != nil {
			all[i].Colour = o.Colour.Pix
		}
	}
	r := &all[0]
	return &msgs.Observation{
		Tracks: *tracks, Name: r.Name, Camera: r.Camera, GroundUp: r.GroundUp, CameraHeight: r.CameraHeight, OtherViews: all[1:],
		Colour: r.Colour, InverseDepth: r.InverseDepth, Measured: r.Measured, Owner: r.Owner, DriftU: r.DriftU, DriftV: r.DriftV, Doubt: r.Doubt,
	}
}

// Views returns every camera of an observation, the reference one first.
func Views(m *msgs.Observation) []msgs.View {
	return append([]msgs.View{{
		Name: m.Name, Camera: m.Camera, RangeM: m.Tracks.RangeM, GroundUp: m.GroundUp, CameraHeight: m.CameraHeight,
		EgoFromCamera: m.Tracks.EgoFromCamera, WorldFromCamera: TransformMsg(Pose(m.Tracks.Ego.Pose).Mul(Transform(m.Tracks.EgoFromCamera))),
		Colour: m.Colour, InverseDepth: m.InverseDepth, Measured: m.Measured, Owner: m.Owner, DriftU: m.DriftU, DriftV: m.DriftV, Doubt: m.Doubt,
	}}, m.OtherViews...)
}

// Observations is the inverse of ObservationMsg. It checks the message, which may come from another process.
func Observations(m *msgs.Observation) (views []*scene.Observation, err error) {
	if len(m.Tracks.Actors) >= actor.EgoBody {
		return nil, fmt.Errorf("it has %d actors, over the limit of %d", len(m.Tracks.Actors), actor.EgoBody-1)
	}
	var actors []scene.Actor
	for _, a := range m.Tracks.Actors {
		actors = append(actors, scene.Actor{ID: a.ID, Class: actor.Class(a.Classification), Pose: Pose(a.Pose), Twist: Twist(a.Twist)})
	}
	for _, v := range Views(m) {
		o := &scene.Observation{
			Name: v.Name, Epoch: m.Tracks.Epoch, Invalid: !m.Tracks.Valid, Actors: actors, RangeM: v.RangeM,
			OffsetS: v.Camera.Header.Stamp.Sub(m.Tracks.Header.Stamp).Seconds(), Camera: Camera(&v.Camera), WorldFromCamera: Transform(v.WorldFromCamera),
			ReferenceFromCamera: Transform(m.Tracks.EgoFromCamera).Inverse().Mul(Transform(v.EgoFromCamera)),
			Ground:              geom.Ground{Up: Vector(v.GroundUp), CameraHeightM: v.CameraHeight},
		}
		if len(v.Colour) > 0 || len(m.OtherViews) == 0 {
			if err := setPixels(o, &v); err != nil {
				return nil, err
			}
		}
		views = append(views, o)
	}
	return views, nil
}

func setPixels(o *scene.Observation, v *msgs.View) error {
	width, height := o.Camera.Width, o.Camera.Height
	lengths := []int{len(v.InverseDepth), len(v.Measured), len(v.Owner), len(v.DriftU), len(v.DriftV), len(v.Doubt)}
	if pixels := width * height; min(width, height) < 2 || len(v.Colour) != 3*pixels || slices.Min(lengths) != pixels || slices.Max(lengths) != pixels {
		return fmt.Errorf("its arrays do not fit a %dx%d image", width, height)
	}
	for _, id := range v.Owner {
		if int(id) > len(o.Actors) && id != actor.EgoBody {
			return fmt.Errorf("a pixel belongs to actor %d of %d", id, len(o.Actors))
		}
	}
	o.Colour, o.InverseDepth, o.Measured = &img.RGB{Width: width, Height: height, Pix: v.Colour}, v.InverseDepth, v.Measured
	o.InstanceID, o.ResidualU, o.ResidualV, o.FlowSigma = v.Owner, v.DriftU, v.DriftV, v.Doubt
	return nil
}
