package world

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	"gswam/core/geom"
	"gswam/core/world/occupancy"
	"gswam/core/world/scene"
	"gswam/msgs"
	"gswam/msgs/convert"
)

// whatIf checks one trajectory step by step, and draws the view from it.
func (f *Forecast) whatIf(r *msgs.WhatIfRequest, s Planning) (*msgs.WhatIfResponse, error) {
	if len(r.FrameDt) > mostFrames || slices.ContainsFunc(r.FrameDt, func(dt float64) bool { return dt < 0 || dt > longestS || math.IsNaN(dt) }) {
		return nil, fmt.Errorf("frame_dt may hold up to %d times, from 0 to %d s", mostFrames, longestS)
	}
	camera, err := f.cameraNamed(r.CameraName)
	if err != nil {
		return nil, err
	}
	q, err := f.Plan.query(r.Header, r.Footprint, r.Actors, s)
	if err != nil {
		return nil, err
	}
	ego, err := q.trajectory(&r.Ego, q.Body.RadiusM())
	if err != nil {
		return nil, fmt.Errorf("ego: %w", err)
	}
	var candidate []occupancy.Place
	for _, w := range subdivided(ego) {
		candidate, q.TimesS = append(candidate, occupancy.PlaceOf(w.Pose)), append(q.TimesS, w.TimeS)
	}
	if r.React {
		if q.Query, err = q.reactingTo(candidate); err != nil {
			return nil, err
		}
	}
	response, sweeper := &msgs.WhatIfResponse{Success: true}, f.Plan.Sweeper(q.Query)
	least := sweeper.Sweep(candidate)
	response.Least = clearanceMsg(least, r.Ego.Actions[len(r.Ego.Actions)-1].Dt)
	for i, action := range r.Ego.Actions {
		from, _ := slices.BinarySearch(q.TimesS, ego[i].TimeS)
		to, _ := slices.BinarySearch(q.TimesS, ego[i+1].TimeS)
		response.Steps = append(response.Steps, clearanceMsg(sweeper.SweepPart(candidate, from, to), action.Dt))
	}
	if first := slices.IndexFunc(response.Steps, func(c msgs.Clearance) bool { return c.State == msgs.ClearanceCollision }); first >= 0 {
		response.Least.Dt = response.Steps[first].Dt
	}
	f.draw(r, q, ego, camera, response)
	return response, nil
}

// cameraNamed returns a camera's index in the rig.
func (f *Forecast) cameraNamed(name string) (int, error) {
	var names []string
	for i, camera := range f.Cameras() {
		if name == "" || camera.Name == name && camera.Heard() {
			return i, nil
		}
		if camera.Heard() {
			names = append(names, camera.Name)
		}
	}
	return 0, fmt.Errorf("there is no camera %q; choose among %q", name, names)
}

// draw adds the pictures that a request asks for.
func (f *Forecast) draw(r *msgs.WhatIfRequest, q *query, ego geom.Trajectory, camera int, response *msgs.WhatIfResponse) {
	prediction := *f.Prediction
	prediction.Actors = slices.Clone(prediction.Actors)
	for i, a := range prediction.Actors {
		// A prediction's trajectory starts where the map holds the actor, at the map's stamp.
		if proposed := q.proposed[a.ID]; proposed != nil {
			prediction.Actors[i].Trajectory = slices.Concat(a.Trajectory[:1], later(proposed))
		} else if r.React {
			prediction.Actors[i].Trajectory = shifted(a.Trajectory, f.Plan.Actors[i].Path, q.Actors[i].Path)
		}
	}
	rig, header := prediction.Cameras()[camera], convert.Views(f.Observation)[camera].Camera.Header
	response.Camera = convert.CameraMsg(header, rig.Camera)
	for _, dt := range r.FrameDt {
		request := prediction.RequestFor(camera, q.offsetS+dt)
		request.WorldFromCamera = ego.At(q.offsetS + dt).Mul(convert.Transform(f.Actions.EgoFromCamera)).Mul(rig.ReferenceFromCamera)
		picture := f.Render(request)
		header.Stamp = r.Header.Stamp.Add(time.Duration(math.Round(dt * 1e9)))
		response.Frames = append(response.Frames, *convert.ImageMsg(header, picture.Colour))
		response.Depths = append(response.Depths, depthMsg(header, picture))
	}
}

// shifted moves each waypoint of a trajectory as far as one path lies from another.
func shifted(trajectory geom.Trajectory, from, to occupancy.Path) geom.Trajectory {
	trajectory = slices.Clone(trajectory)
	for i, w := range trajectory {
		trajectory[i].Pose = to.At(w.TimeS).Pose().Mul(from.At(w.TimeS).Pose().Inverse()).Mul(w.Pose)
	}
	return trajectory
}

func clearanceMsg(c occupancy.Clearance, dt float64) msgs.Clearance {
	return msgs.Clearance{
		Dt: dt, State: clearanceStates[c.State()], ToActors: c.ToActorsM, NearestActor: c.NearestActor, ToStatic: c.ToStaticM, ToUnknown: c.ToUnknownM,
	}
}

// depthMsg marks what was never seen, or lies behind the ego body, with NaN, as REP 117 has it.
func depthMsg(header msgs.Header, picture *scene.Rendering) msgs.Image {
	data := make([]byte, 0, 4*len(picture.Depth))
	for i, depthM := range picture.Depth {
		if depthM == 0 || picture.Actor[i] == scene.EgoBodyID {
			depthM = float32(math.NaN())
		}
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(depthM))
	}
	width := uint32(picture.Colour.Width)
	return msgs.Image{Header: header, Width: width, Height: uint32(picture.Colour.Height), Encoding: "32FC1", Step: 4 * width, Data: data}
}
