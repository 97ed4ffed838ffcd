package eval

import (
	"fmt"
	"math"
	"slices"

	"gswam/core/geom"
	"gswam/core/img/metrics"
	"gswam/offline/replay/actorlog"
	"gswam/offline/report"
)

// chiSquare90 is the 90% quantile of chi-square with two degrees of freedom.
const chiSquare90 = 4.605

// stampSlackS absorbs the rounding of stamps to float64.
const stampSlackS = 1e-4

// scoredS are the horizons at which paths are scored.
var scoredS = []float64{0.3, 1, 3}

const (
	egoBodies   = "ego"
	actorBodies = "actors"
)

func pathRow(bodies string, dtS float64) string { return fmt.Sprintf("%s@%.1fs", bodies, dtS) }

// pathScore sums the ground-plane errors of predicted positions.
type pathScore struct{ errorM, constantVelocityM, covered metrics.Mean }

func (s pathScore) add(other pathScore) pathScore {
	return pathScore{s.errorM.Add(other.errorM), s.constantVelocityM.Add(other.constantVelocityM), s.covered.Add(other.covered)}
}

func (s pathScore) row() Row {
	return Row{
		errorKey: s.errorM.Value(), constantVelocityKey: s.constantVelocityM.Value(),
		coveredKey: s.covered.Value(), casesKey: float64(s.errorM.Count),
	}
}

// pathScorer scores predicted positions against where perception later saw the same bodies.
type pathScorer struct {
	recent []*actorlog.Record // whose futures have not all been scored
	seen   int                // records since odometry last started afresh
}

// score returns the outcomes of the futures whose time lies between the last record and now, and by row name the scores of those at scoredS.
func (h *pathScorer) score(now *actorlog.Record) (scores map[string]pathScore, outcomes []report.Outcome) {
	if len(h.recent) > 0 {
		if last := h.recent[len(h.recent)-1]; now.Lost || now.Epoch != last.Epoch || now.StampS <= last.StampS {
			*h = pathScorer{}
		}
	}
	scores = map[string]pathScore{}
	for i, start := range h.recent {
		for _, body := range start.Bodies() {
			if !body.Moving || body.Hidden {
				continue
			}
			for _, future := range body.Futures {
				seen, known := seenAt(start.StampS+future.DtS, body.ID, h.recent[len(h.recent)-1], now)
				if !known {
					continue
				}
				score := scoreFuture(&body, future.DtS, seen)
				outcomes = append(outcomes, report.Outcome{
					FramesAgo: len(h.recent) - i, ID: body.ID, DtS: future.DtS, Seen: [2]float64{seen.X, seen.Y},
					ErrorM: score.errorM.Value(), ConstantVelocityM: score.constantVelocityM.Value(),
				})
				if slices.Contains(scoredS, future.DtS) {
					name := pathRow(kindOfBody(body.ID), future.DtS)
					scores[name] = scores[name].add(score)
				}
			}
		}
	}
	h.recent = slices.DeleteFunc(h.recent, func(start *actorlog.Record) bool { return now.StampS-start.StampS > slices.Max(scoredS) })
	if h.seen++; h.seen > warmUpFrames && !now.Lost {
		h.recent = append(h.recent, now)
	}
	return scores, outcomes
}

func kindOfBody(id uint32) string {
	if id == 0 {
		return egoBodies
	}
	return actorBodies
}

// seenAt returns where a body was at a time, if that lies between two records and both saw it.
func seenAt(stampS float64, id uint32, last, now *actorlog.Record) (position geom.Vec3, known bool) {
	if dueS := stampS - stampSlackS; dueS <= last.StampS || dueS > now.StampS {
		return position, false
	}
	before, after := find(last, id), find(now, id)
	if before == nil || after == nil {
		return position, false
	}
	return before.Position.Vec3().Lerp(after.Position.Vec3(), (stampS-last.StampS)/(now.StampS-last.StampS)), true
}

// find returns the body with the given id, or nil unless it was seen.
func find(record *actorlog.Record, id uint32) *actorlog.Actor {
	if id == 0 {
		return new(record.Ego())
	}
	if i := slices.IndexFunc(record.Actors, func(a actorlog.Actor) bool { return a.ID == id && !a.Hidden }); i >= 0 {
		return &record.Actors[i]
	}
	return nil
}

func scoreFuture(body *actorlog.Actor, dtS float64, seen geom.Vec3) pathScore {
	future := body.At(dtS)
	miss := future.Position.Vec3().Sub(seen)
	extrapolated := body.Position.Vec3().Add(body.Velocity.Vec3().Scale(dtS)).Sub(seen)
	xx, xy, yy := future.Covariance[0], future.Covariance[1], future.Covariance[2]
	covered := yy*miss.X*miss.X-2*xy*miss.X*miss.Y+xx*miss.Y*miss.Y < chiSquare90*(xx*yy-xy*xy)
	return pathScore{one(math.Hypot(miss.X, miss.Y)), one(math.Hypot(extrapolated.X, extrapolated.Y)), indicator(covered)}
}
