package vision

import (
	"gswam/core/fusion"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/sight"
)

// Networks are the optional stages that look at single images, each at its own pace.
type Networks struct {
	// Finder names the actors, and adds those that stand still.
	Finder sight.Finder
	// Ranger helps a single camera with depth.
	Ranger                 sight.Ranger
	FinderPace, RangerPace sight.Pace
}

// lookouts is the networks' state from frame to frame.
type lookouts struct {
	finder *sight.Lookout[[]sight.Sighting]
	ranger *sight.Lookout[sight.DepthMap]
	roster fusion.Roster
	seen   []sight.Placed
	fresh  bool
}

func newLookouts(camera geom.Camera, stages Stages) (l lookouts) {
	if finder := stages.Finder; finder != nil {
		find := func(image *img.RGB) []sight.Sighting { return sight.JoinRiders(finder.Find(image)) }
		l.finder = sight.NewLookout(find, stages.FinderPace, camera.Width, camera.Height)
	}
	if stages.Ranger != nil && stages.single != nil {
		l.ranger = sight.NewLookout(stages.Ranger.Range, stages.RangerPace, camera.Width, camera.Height)
	}
	return l
}

func (l *lookouts) begin(image *img.RGB) {
	if l.finder != nil {
		l.finder.Begin(image)
	}
	if l.ranger != nil {
		l.ranger.Begin(image)
	}
}

// consult brings the networks' answers into the present frame, once its flow and pose are known.
func (p *Pipeline) consult() {
	s, l, single := &p.scene, &p.lookouts, p.stages.single
	if single != nil {
		single.rangeScene(s, p.frames > 1 && p.out.Valid, l.ranger)
	}
	if l.finder == nil {
		return
	}
	l.fresh = l.finder.End(s.Now.WorldFromCamera, s.Flow)
	sightings := l.finder.Latest.Trail.Carry(l.finder.Latest.Value)
	if single != nil {
		l.seen = single.detector.See(s, sightings)
	} else {
		l.seen = fusion.Place(s, sightings)
	}
}

// name gives the output's actors their classes, and adds those that stand still.
func (p *Pipeline) name() {
	if l := &p.lookouts; l.finder != nil {
		p.out.Actors = l.roster.Update(fusion.Frame{Scene: &p.scene, Movers: p.out.Actors, Owners: p.out.Owners, Seen: l.seen, Fresh: l.fresh})
	}
}
