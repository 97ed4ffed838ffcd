// Package reaction predicts how the actors would change their paths if the ego took another one.
//
// The policy sees the ego as a neighbour, by its present state alone. So it is rolled out: every half second it is asked again,
// with the ego where the candidate has it. The same roll-out with the ego's own predicted path is subtracted, which cancels
// what rolling out does by itself.
package reaction

import (
	"cmp"
	"math"
	"slices"

	"gswam/core/geom"
	"gswam/core/nn"
	"gswam/core/policy"
	"gswam/core/world/occupancy"
)

const (
	// HistoryS is how much of the past the policy reads.
	HistoryS = 1.6
	// mostActors react: the nearest of those that move.
	mostActors = 6
	// The policy is asked again after every stepsPerAsk steps.
	stepS, stepsPerAsk = 0.1, 5
)

// Model holds what all candidates of one frame share. Any goroutine may use it.
type Model struct {
	network   *policy.Network
	now       occupancy.Traffic
	reacting  []int            // indices in now.Actors
	histories []policy.History // of those, then of the ego
	unchanged []occupancy.Path
}

// New returns the model of the last of frames, which are in order of time.
func New(network *policy.Network, frames []occupancy.Traffic) *Model {
	m := &Model{network: network, now: frames[len(frames)-1]}
	gapM := func(i int) float64 { return m.now.Actors[i].Path[0].Pose().T.Sub(m.now.Ego.Path[0].Pose().T).Norm() }
	for i, a := range m.now.Actors {
		if a.Moving {
			m.reacting = append(m.reacting, i)
		}
	}
	slices.SortStableFunc(m.reacting, func(a, b int) int { return cmp.Compare(gapM(a), gapM(b)) })
	m.reacting = m.reacting[:min(len(m.reacting), mostActors)]
	m.histories = make([]policy.History, len(m.reacting)+1)
	for _, frame := range frames {
		add := func(n int, id int64, a occupancy.Actor) {
			m.histories[n] = append(m.histories[n], policy.State{
				TimeS: frame.StampS - m.now.StampS, ID: id, Class: a.Class, Pose: a.Path[0].Pose(), Twist: a.Twist, Covariance: a.StateCovariance,
			})
		}
		for n, i := range m.reacting {
			if at := slices.IndexFunc(frame.Actors, func(a occupancy.Actor) bool { return a.ID == m.now.Actors[i].ID }); at >= 0 {
				add(n, int64(frame.Actors[at].ID), frame.Actors[at])
			}
		}
		add(len(m.reacting), policy.EgoID, frame.Ego)
	}
	m.unchanged = m.rollOut(m.now.Ego.Path)
	return m
}

// Actors returns them all, with the paths that they would take if the ego took the given one.
func (m *Model) Actors(ego occupancy.Path) []occupancy.Actor {
	actors := slices.Clone(m.now.Actors)
	for n, changed := range m.rollOut(ego) {
		a := &actors[m.reacting[n]]
		a.Path = slices.Clone(a.Path)
		for i := range a.Path {
			w := &a.Path[i]
			with, without := changed.At(w.TimeS), m.unchanged[n].At(w.TimeS)
			w.X, w.Y, w.YawRad = w.X+with.X-without.X, w.Y+with.Y-without.Y, w.YawRad+geom.WrapAngle(with.YawRad-without.YawRad)
		}
	}
	return actors
}

// rollOut returns the path of each reacting actor, for as long as the ego's is predicted.
func (m *Model) rollOut(ego occupancy.Path) []occupancy.Path {
	count := len(m.reacting)
	paths, histories := make([]occupancy.Path, count), make([]policy.History, count+1)
	for n := range histories {
		histories[n] = slices.Clone(m.histories[n])
	}
	for n, i := range m.reacting {
		paths[n] = occupancy.Path{m.now.Actors[i].Path[0]}
	}
	var tape nn.Tape
	asks := int(math.Ceil(m.now.Ego.Path[len(m.now.Ego.Path)-1].TimeS/(stepS*stepsPerAsk) - 1e-6))
	for ask := 0; ask < asks && count > 0; ask++ {
		forecasts := m.forecast(&tape, histories)
		for step := 1; step <= stepsPerAsk; step++ {
			timeS := float64(ask*stepsPerAsk+step) * stepS
			for n := range forecasts {
				pose := forecasts[n].Pose.Mul(forecasts[n].At(float64(step) * stepS).Move)
				histories[n] = extended(histories[n], timeS, pose)
				paths[n] = append(paths[n], occupancy.Waypoint{TimeS: timeS, Place: occupancy.PlaceOf(pose)})
			}
			histories[count] = extended(histories[count], timeS, ego.At(timeS).Pose())
		}
	}
	return paths
}

// forecast asks the policy about all but the last of histories, which is the ego's.
func (m *Model) forecast(tape *nn.Tape, histories []policy.History) []policy.Forecast {
	var states []policy.State
	var queries []policy.Query
	var neighbours []policy.Neighbour
	for n, h := range histories {
		states, queries = append(states, h[len(h)-1]), append(queries, h.Recent().Query())
		neighbours = append(neighbours, queries[n].Neighbour())
	}
	queries = queries[:len(queries)-1]
	for n := range queries {
		queries[n].SetNeighbours(neighbours)
	}
	return m.network.Forecast(tape, states, queries)
}

func extended(h policy.History, timeS float64, pose geom.Pose) policy.History {
	next := h[len(h)-1]
	next.Twist = next.Pose.Inverse().Mul(pose).Log().Scale(1 / (timeS - next.TimeS))
	next.TimeS, next.Pose = timeS, pose
	return append(h, next)
}
