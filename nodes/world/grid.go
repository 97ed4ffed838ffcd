package world

import (
	"encoding/binary"
	"errors"
	"log/slog"
	"math"
	"time"

	"gswam/core/geom"
	"gswam/core/world/occupancy"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/nodes/bus"
)

// gridTopics are what is published of the occupancy grid.
type gridTopics struct{ grid, layers, future, obstacles, clearing bus.Publisher }

func (t *gridTopics) advertise(b bus.Bus) error {
	var errs [5]error
	t.grid, errs[0] = b.Advertise("gswam/map/grid", new(msgs.OccupancyGrid))
	t.layers, errs[1] = b.Advertise("gswam/map/layers", new(msgs.GridLayers))
	t.future, errs[2] = b.Advertise("gswam/map/future", new(msgs.FutureGrids))
	t.obstacles, errs[3] = b.Advertise("gswam/map/obstacles", new(msgs.PointCloud2))
	t.clearing, errs[4] = b.Advertise("gswam/map/clearing", new(msgs.PointCloud2))
	return errors.Join(errs[:]...)
}

// publish sends the grid for any frame. The rest pause while frames are invalid, so that a costmap sees its source stop.
func (t *gridTopics) publish(f *Forecast, s Planning, log *slog.Logger) {
	p, header := f.Plan, f.Observation.Tracks.Header
	send := func(topic bus.Publisher, due bool, message func() msgs.Message) {
		if due && topic.Wanted() {
			bus.Send(topic, message(), log)
		}
	}
	send(t.grid, true, func() msgs.Message { return p.gridMsg(header, geom.Identity(), p.States()) })
	send(t.layers, true, func() msgs.Message { return p.layersMsg(header) })
	send(t.clearing, f.Actions.Valid, func() msgs.Message { return cloudMsg(header, p.freeRayEnds()) })
	send(t.obstacles, f.Actions.Valid, func() msgs.Message { return cloudMsg(header, p.obstacles(s.Grid.MinHeightM)) })
	send(t.future, f.Actions.Valid, func() msgs.Message { return p.futureMsg(header, s.FutureStepS) })
}

// Grid returns the occupancy grid in the frame of the actions.
func (p *Plan) Grid() *msgs.OccupancyGrid {
	return p.gridMsg(p.header, p.worldFromOutput.Inverse(), p.States())
}

func (p *Plan) gridMsg(header msgs.Header, frameFromWorld geom.Pose, cells []int8) *msgs.OccupancyGrid {
	origin := frameFromWorld.Mul(geom.Translation(p.Corner().Add(geom.Vec3{Z: p.GroundZ})))
	return &msgs.OccupancyGrid{Header: header, Data: cells, Info: msgs.MapMetaData{
		MapLoadTime: header.Stamp, Resolution: float32(p.CellM), Width: uint32(p.Side), Height: uint32(p.Side), Origin: convert.PoseMsg(origin),
	}}
}

func (p *Plan) layersMsg(header msgs.Header) *msgs.GridLayers {
	count := p.Side * p.Side
	m := &msgs.GridLayers{
		Header: header, Info: p.gridMsg(header, geom.Identity(), nil).Info,
		Probability: make([]int8, count), Age: make([]uint8, count), Marks: make([]uint8, count), Distance: p.DistancesM(),
	}
	for at := range count {
		c := p.Cell(at)
		m.Probability[at], m.Age[at], m.Marks[at] = int8(100*c.Probability), uint8(min(10*c.AgeS+0.5, math.MaxUint8)), uint8(c.Marks)
		if math.IsInf(c.AgeS, 1) {
			m.Probability[at] = int8(occupancy.Unknown)
		}
	}
	return m
}

func (p *Plan) futureMsg(header msgs.Header, stepS float64) *msgs.FutureGrids {
	m, horizonS := &msgs.FutureGrids{Header: header}, p.Ego.Path[len(p.Ego.Path)-1].TimeS
	for step := range max(1, int(horizonS/stepS+1e-6)) {
		aheadS := min(float64(step+1)*stepS, horizonS)
		header.Stamp = m.Header.Stamp.Add(time.Duration(math.Round(aheadS * 1e9)))
		m.Grids = append(m.Grids, *p.gridMsg(header, geom.Identity(), p.Future(aheadS)))
	}
	return m
}

// obstacles returns a point in each occupied cell, half way up what is there.
func (p *Plan) obstacles(leastHeightM float64) (points []geom.Vec3) {
	for at, state := range p.States() {
		if occupancy.State(state) == occupancy.Occupied {
			c := p.Cell(at)
			points = append(points, p.Centre(at).Add(geom.Vec3{Z: p.GroundZ + max((c.LowM+c.HighM)/2, leastHeightM)}))
		}
	}
	return points
}

// freeRayEnds returns where rays from the ego, all round, leave free space. A costmap clears along them as it does along a lidar's.
func (p *Plan) freeRayEnds() (points []geom.Vec3) {
	origin, rays := p.Ego.Path[0].Pose().T.Add(geom.Vec3{Z: p.GroundZ}), 4*p.Side
	for n := range rays {
		sin, cos := math.Sincos(2 * math.Pi * float64(n) / float64(rays))
		if rangeM := p.FreeRangeM(origin, geom.V(cos, sin, 0)); rangeM > 0 {
			points = append(points, origin.Add(geom.V(cos, sin, 0).Scale(rangeM)))
		}
	}
	return points
}

func cloudMsg(header msgs.Header, points []geom.Vec3) *msgs.PointCloud2 {
	cloud := &msgs.PointCloud2{Header: header, Height: 1, Width: uint32(len(points)), IsDense: true}
	for _, name := range []string{"x", "y", "z"} {
		cloud.Fields = append(cloud.Fields, msgs.PointField{Name: name, Offset: cloud.PointStep, Datatype: msgs.PointFieldFloat32, Count: 1})
		cloud.PointStep += 4
	}
	for _, point := range points {
		for _, value := range point.Array() {
			cloud.Data = binary.LittleEndian.AppendUint32(cloud.Data, math.Float32bits(float32(value)))
		}
	}
	cloud.RowStep = uint32(len(cloud.Data))
	return cloud
}
