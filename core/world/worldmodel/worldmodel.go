// Package worldmodel is the world model: it says how an actor's splats move and
// change beyond the rigid action and their own velocities.
//
// The network reads a few dozen samples of an actor, in the frame of its scene.Body, and
// what it finds for those is interpolated over all the splats. The action itself is left to
// the scene.Request, so a network that is untrained changes nothing at all.
//
// It implements the paper's eqs. 12 to 26, which run on every splat, and its loss, eqs. 29 to 33.
package worldmodel

import (
	"cmp"
	"slices"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/nn"
	"gswam/core/world/scene"
	"gswam/internal/parallel"
)

// HorizonsS are those that the network is trained for. Below them its effect fades out, and beyond them it holds.
var HorizonsS = [...]float64{0.1, 0.2, 0.3}

// Actor is the splats of one actor that the newest view shows, with an action.
type Actor struct {
	Class  actor.Class
	Layers []*scene.Layer
	StampS float64
	// Up is the world's vertical, in the body's frame.
	Up geom.Vec3
	// Move is how the body's points move within AheadS, in its present frame.
	Move   geom.Pose
	AheadS float64
}

// ActorOf returns a body of a snapshot at stampS, whose points are to move in the world by move.
func ActorOf(body scene.Body, class actor.Class, stampS float64, move geom.Pose, aheadS float64) *Actor {
	bodyFromWorld := body.WorldFromBody.Inverse()
	return &Actor{
		Class: class, Layers: slices.DeleteFunc(slices.Clone(body.Layers), func(l *scene.Layer) bool { return !l.OnSurface() }),
		StampS: stampS, Up: bodyFromWorld.R.Apply(geom.Vec3{Z: 1}), Move: bodyFromWorld.Mul(move).Mul(body.WorldFromBody), AheadS: aheadS,
	}
}

// Splats returns how many the actor has.
func (a *Actor) Splats() (count int) {
	for _, layer := range a.Layers {
		count += layer.Splats.Len
	}
	return count
}

// Fits reports whether the actor has enough splats for the network to read.
func (a *Actor) Fits() bool { return a.Splats() >= 2*samples }

// Model applies a network to snapshots. It is for one goroutine at a time.
type Model struct {
	Network *Network
	// MostActors bounds the work: only so many actors, those with the most splats, are transported.
	MostActors int

	tapes []nn.Tape // one for each worker
}

// Apply returns the snapshot to draw for a request: s, with changed copies of the moving actors' splats.
func (m *Model) Apply(s *scene.Snapshot, request scene.Request, classes map[uint32]actor.Class) *scene.Snapshot {
	type candidate struct {
		*Actor
		body int
	}
	var candidates []candidate
	for i, body := range s.Bodies {
		if move, moved := request.Moves[body.ID]; moved && request.AheadS > 0 && !slices.Contains(request.Without, body.ID) {
			body.Layers = slices.DeleteFunc(slices.Clone(body.Layers), func(l *scene.Layer) bool { return l.Camera != request.CameraIndex })
			if a := ActorOf(body, classes[body.ID], s.StampS, move, request.AheadS); a.Fits() {
				candidates = append(candidates, candidate{a, i})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.Splats(), a.Splats()) })
	changed := *s
	changed.Bodies = slices.Clone(s.Bodies)
	if len(m.tapes) < parallel.Workers() {
		m.tapes = make([]nn.Tape, parallel.Workers())
	}
	parallel.For(min(len(candidates), m.MostActors), func(worker, job int) {
		c, tape := candidates[job], &m.tapes[worker]
		tape.Reset()
		body := &changed.Bodies[c.body]
		body.Layers = slices.Clone(body.Layers)
		for i, moved := range m.Network.predict(tape, c.Actor).layers {
			body.Layers[slices.Index(body.Layers, c.Layers[i])] = moved
		}
	})
	return &changed
}

// prediction is an actor's changed layers, and all that led to them.
type prediction struct {
	*Actor
	cloud   *cloud
	outputs outputs
	effects []effect // for each sample, in the body's frame
	layers  []*scene.Layer
}

func (n *Network) predict(t *nn.Tape, a *Actor) *prediction {
	p := &prediction{Actor: a, cloud: newCloud(a)}
	p.outputs = n.forward(t, p.cloud)
	for i := range samples {
		p.effects = append(p.effects, p.outputs.decode(p.cloud, i))
	}
	for _, layer := range a.Layers {
		p.layers = append(p.layers, p.transport(layer))
	}
	return p
}
