package eval

import (
	"gswam/core/img/metrics"
	"gswam/core/world/occupancy"
	"gswam/nodes/world"
)

// The row of the path really driven, and the names of its values.
const (
	drivenRow  = "driven_path"
	blockedKey = "blocked_share"
	unknownKey = "unknown_share"
	// drivenS is how much of the path is put to each frame.
	drivenS = 3
)

// drivenScorer asks each valid frame what would happen along the path that the vehicle then took. It did not collide.
type drivenScorer struct {
	settings world.Planning
	body     *occupancy.Body
	epoch    uint32
	plans    []*world.Plan  // that wait for the rest of their paths
	path     occupancy.Path // since the first of those, by the map's stamps

	blocked, unknown metrics.Mean
}

func (d *drivenScorer) watch(f *world.Forecast) {
	// The pose of an invalid frame is a guess, and those of two epochs are unrelated.
	if epoch := f.Observation.Tracks.Epoch; epoch != d.epoch || !f.Actions.Valid {
		d.epoch, d.plans, d.path = epoch, nil, nil
	}
	if !f.Actions.Valid {
		return
	}
	d.plans, d.path = append(d.plans, f.Plan), append(d.path, occupancy.Waypoint{TimeS: f.Plan.StampS, Place: f.Plan.Ego.Path[0].Place})
	for f.Plan.StampS-d.plans[0].StampS > drivenS-1e-3 {
		d.score(d.plans[0])
		d.plans[0] = nil
		d.plans, d.path = d.plans[1:], d.path[1:]
	}
}

func (d *drivenScorer) score(plan *world.Plan) {
	if d.body == nil {
		d.body = occupancy.NewBody(d.settings.Footprint.Outline(), plan.CellM)
	}
	query := occupancy.Query{Body: d.body, Actors: plan.Actors, RangeM: plan.CellM}
	var places []occupancy.Place
	for _, w := range d.path {
		query.TimesS, places = append(query.TimesS, w.TimeS-plan.StampS), append(places, w.Place)
	}
	state := plan.Sweeper(query).Sweep(places).State()
	d.blocked, d.unknown = d.blocked.Add(indicator(state == occupancy.Occupied)), d.unknown.Add(indicator(state == occupancy.Unknown))
}

func (d *drivenScorer) row() Row {
	if d.blocked.Count == 0 {
		return nil
	}
	return Row{blockedKey: d.blocked.Value(), unknownKey: d.unknown.Value(), casesKey: float64(d.blocked.Count)}
}
