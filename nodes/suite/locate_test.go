package suite_test

import (
	"path/filepath"
	"testing"

	"gswam/core/world/mapfile"
	"gswam/core/world/scene"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/nodes/bus"
	"gswam/nodes/suite"
)

func TestANodeThatStartsInASavedMapPublishesMapToOdomAndKeepsTheOldScene(t *testing.T) {
	first, second := filepath.Join(t.TempDir(), "first.gswam"), filepath.Join(t.TempDir(), "second.gswam")
	r := newRig(t, func(*suite.Settings) {})
	check(r.world.RecordMap(first))
	mapFromEgo := convert.Pose(r.play(0, 14).Ego.Pose)
	check(r.world.Close())

	r = newRig(t, func(s *suite.Settings) { s.World.StartMap = first })
	var found msgs.TransformStamped
	check(bus.On(r.Node(), "/tf", func(m *msgs.TFMessage) { found = m.Transforms[0] }))
	check(r.world.RecordMap(second))
	now := r.play(7, 14)
	check(r.world.Close())
	if found.Header.FrameID != "map" || found.ChildFrameID != now.Header.FrameID {
		t.Fatalf("the transform is from %q to %q", found.Header.FrameID, found.ChildFrameID)
	}
	if miss := mapFromEgo.Inverse().Mul(convert.Transform(found.Transform)).Mul(convert.Pose(now.Ego.Pose)); miss.T.Norm() > 0.2 || miss.R.Vector().Norm() > 0.01 {
		t.Errorf("the pose in the map is off by %.2f m and %.3f rad", miss.T.Norm(), miss.R.Vector().Norm())
	}

	saved := must(mapfile.Open(second))
	defer saved.Close()
	rearmostM := mapFromEgo.T.X
	for _, layer := range saved.Fused(scene.StaticID, nil) {
		rearmostM = min(rearmostM, layer.BodyFromSet.T.X)
	}
	if rearmostM > 2 {
		t.Errorf("the new map's scene starts %.1f m along the street", rearmostM)
	}
}
