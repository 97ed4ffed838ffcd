package world

import (
	"math"
	"time"

	"gswam/core/geom"
	"gswam/core/world/occupancy"
	"gswam/core/world/scene"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/nodes/bus"
)

// groundMap is the occupancy grid, with what the last frame to enter it knew besides.
type groundMap struct {
	*occupancy.Grid
	stampS, groundZ float64
	actors          []msgs.Actor
}

func outlineOf(sizeM geom.Vec3) occupancy.Polygon {
	return occupancy.Rectangle(-sizeM.X/2, sizeM.X/2, sizeM.Y)
}

// plan brings what planners ask about up to date with a frame. views has every camera of the rig.
func (n *Node) plan(f *Forecast, views []*scene.Observation, admitted bool) {
	if n.service != nil {
		n.arrived = arrival{time.Now(), n.service.Now()}
	}
	n.updateGrid(&f.Observation.Tracks, views[0], admitted)
}

// updateGrid enters an admitted frame in the occupancy grid, and publishes the grid for any frame.
func (n *Node) updateGrid(tracks *msgs.Tracks, o *scene.Observation, admitted bool) {
	if n.service == nil && !n.gridTopic.Wanted() {
		n.grid = nil
		return
	}
	if n.grid == nil || o.Reset {
		n.grid = &groundMap{Grid: occupancy.New(n.settings.Grid)}
	}
	switch {
	case admitted:
		n.grid.add(tracks, o)
	case n.world.Adrift():
		n.grid.Expire(math.Inf(1))
	default:
		n.grid.Expire(o.StampS)
	}
	if !n.gridTopic.Wanted() {
		return
	}
	corner, states := n.grid.Raster(n.grid.actorOutlines(o.StampS))
	corner.Z = n.grid.groundZ
	side := uint32(n.settings.Grid.Cells)
	bus.Send(n.gridTopic, &msgs.OccupancyGrid{Header: tracks.Header, Data: states, Info: msgs.MapMetaData{
		MapLoadTime: tracks.Header.Stamp, Resolution: float32(n.settings.Grid.CellM), Width: side, Height: side, Origin: convert.PoseMsg(geom.Translation(corner)),
	}}, n.log)
}

func (g *groundMap) add(tracks *msgs.Tracks, o *scene.Observation) {
	view := occupancy.View{
		StampS: o.StampS, Camera: o.Camera, WorldFromCamera: o.WorldFromCamera, Ground: o.Ground,
		InverseDepth: o.InverseDepth, Measured: o.Measured, InstanceID: o.InstanceID,
	}
	if tracks.Valid { // An epoch's first frame shows obstacles, but cannot vouch for free space.
		view.RangeM = tracks.RangeM
	}
	g.Add(view)
	g.stampS, g.actors = o.StampS, tracks.Actors
	g.groundZ = o.WorldFromCamera.Apply(o.Ground.Up.Scale(-o.Ground.CameraHeightM)).Z
	for _, actor := range tracks.Actors {
		if actor.Moving {
			g.ClearObstacles(outlineOf(convert.Vector(actor.Size)).Moved(convert.Pose(actor.Pose)))
		}
	}
}

// actorOutlines returns where the actors are at stampS. Through an outage they keep their velocities.
func (g *groundMap) actorOutlines(stampS float64) (outlines []occupancy.Polygon) {
	for _, actor := range g.actors {
		pose := convert.Pose(actor.Pose).Mul(convert.Twist(actor.Twist).Scale(stampS - g.stampS).Exp())
		outlines = append(outlines, outlineOf(convert.Vector(actor.Size)).Moved(pose))
	}
	return outlines
}
