package world

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gswam/core/splat/pcd"
	"gswam/core/world/mapfile"
	"gswam/core/world/scene"
	"gswam/msgs"
	"gswam/nodes/bus"
)

const (
	// pointsPeriodS and mostPoints keep the point cloud to what a viewer and a network take easily.
	pointsPeriodS = 1
	mostPoints    = 200_000
	// farthestPointM leaves out the sky, which the map holds as distant splats.
	farthestPointM = 100
)

func (n *Node) publishPoints(f *Forecast) {
	if f.Snapshot.StampS >= n.nextPointsS && n.pointsTopic.Wanted() {
		n.nextPointsS = f.Snapshot.StampS + pointsPeriodS
		bus.Send(n.pointsTopic, pointsOf(f.Observation.Tracks.Header, f.Snapshot), n.log)
	}
}

// pointsOf returns an even sample of the splats' means, with their colours packed as PCL packs them.
func pointsOf(header msgs.Header, snapshot *scene.Snapshot) *msgs.PointCloud2 {
	cloud := &msgs.PointCloud2{Header: header, Height: 1, IsDense: true}
	for _, name := range []string{"x", "y", "z", "rgb"} {
		cloud.Fields = append(cloud.Fields, msgs.PointField{Name: name, Offset: cloud.PointStep, Datatype: msgs.PointFieldFloat32, Count: 1})
		cloud.PointStep += 4
	}
	stride, next := snapshot.Splats()/mostPoints+1, 0
	for _, body := range snapshot.Bodies {
		if body.ID == scene.EgoBodyID {
			continue
		}
		for _, layer := range body.Layers {
			worldFromSet := body.WorldFromBody.Mul(layer.BodyFromSet)
			for ; next < layer.Splats.Len; next += stride {
				if one := layer.Splats.ShadedAt(next); one.Mean[2] <= farthestPointM {
					one = one.Placed(worldFromSet, 0)
					cloud.Data = pcd.AppendPoint(cloud.Data, &one.Splat)
				}
			}
			next -= layer.Splats.Len
		}
	}
	cloud.RowStep = uint32(len(cloud.Data))
	cloud.Width = cloud.RowStep / cloud.PointStep
	return cloud
}

// saveMap writes the map as it now is, as the one frame of a new file. A caller cannot choose the path, and so can overwrite nothing.
func (n *Node) saveMap() (string, error) {
	if n.latest == nil {
		return "", errNoFrame
	}
	path, err := filepath.Abs(filepath.Join(n.settings.SaveDir, time.Now().Format("map-20060102-150405.000.gswam")))
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if err != nil {
		return "", fmt.Errorf("%w; set save_dir to a folder that can be written", err)
	}
	whole := &scene.Change{Snapshot: n.latest.Whole(), Places: n.world.Places()}
	for _, body := range whole.Bodies {
		whole.Born = append(whole.Born, slices.DeleteFunc(slices.Clone(body.Layers), func(l *scene.Layer) bool { return !l.OnSurface() })...)
	}
	return path, mapfile.Save(path, entryOf(n.latest, whole), n.world.Shelved()...)
}
