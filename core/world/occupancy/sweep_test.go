package occupancy_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gswam/core/geom"
	"gswam/core/world/occupancy"
)

// sweep moves an outline from one place to another in a second.
func sweep(grid *occupancy.Grid, outline occupancy.Polygon, from, to occupancy.Place, actors ...occupancy.Actor) occupancy.Clearance {
	query := occupancy.Query{Body: occupancy.NewBody(outline, 0.2), TimesS: []float64{0, 1}, Actors: actors, RangeM: 5}
	return occupancy.NewSituation(grid.Map(), actors).Sweeper(query).Sweep([]occupancy.Place{from, to})
}

func TestSweepMissesNothingBetweenWaypoints(t *testing.T) {
	grid := gridOf(look(0, 0, board{18.1, 3, 3.2, 0, 1, 0}))
	drive := func(fromX, y float64, actors ...occupancy.Actor) occupancy.Clearance {
		return sweep(grid, occupancy.Rectangle(-1, 1, 2), occupancy.Place{X: fromX, Y: y}, occupancy.Place{X: 25, Y: y}, actors...)
	}
	if c := drive(10, 0); c.State() != occupancy.Free || c.ToStaticM > 2 || c.ToStaticM < 1.9 || !math.IsInf(c.ToActorsM, 1) || c.Probability > 0 {
		t.Errorf("passing a post at 2 m: %+v", c)
	}
	if c := drive(10, 3); c.State() != occupancy.Occupied || math.Abs(c.ContactS-7.0/15) > 0.02 || c.Probability != 1 {
		t.Errorf("through the post: %+v", c)
	}
	if c := drive(-5, 0); c.State() != occupancy.Unknown || c.UnknownS != 0 {
		t.Errorf("from where the camera never looked: %+v", c)
	}
	if c := drive(10, 0, mover(4, 40, -2.5, -40, 0)); math.Abs(c.ToActorsM-0.5) > 1e-9 || c.NearestActor != 4 {
		t.Errorf("passing an oncoming car at 0.5 m: %+v", c)
	}
	if c := drive(10, 0, mover(4, 45, 0, -40, 0)); c.State() != occupancy.Occupied || math.Abs(c.ContactS-0.6) > 0.005 {
		t.Errorf("head on: %+v", c)
	}
	lorry := mover(5, 15, -1, 0, 2)
	lorry.SizeM = geom.V(0.2, 20, 3)
	if c := drive(15, 0, lorry); c.State() != occupancy.Occupied || c.ContactS != 0 {
		t.Errorf("across a long actor, with no corner of either inside the other: %+v", c)
	}
	if c := drive(10, 0, mover(6, 24, 0, 0, 15)); c.State() != occupancy.Free {
		t.Errorf("to where an actor was but will not be: %+v", c)
	}
}

// slowGapM is the distance from an outline to a set of points, by a dense sample of its edges.
func slowGapM(outline occupancy.Polygon, points []geom.Vec3) float64 {
	gapM := math.Inf(1)
	for i, from := range outline {
		for share := 0.0; share < 1; share += 0.01 {
			for _, p := range points {
				gapM = min(gapM, from.Lerp(outline[(i+1)%len(outline)], share).Sub(p).Norm())
			}
		}
	}
	return gapM
}

func TestSweepAgreesWithADenseSample(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	grid := gridOf(look(0, 0, board{18.1, 3.05, 3.15, 0, 1, 0}))
	notched := occupancy.Polygon{{X: -1, Y: -1}, {X: 2, Y: -1}, {X: 2, Y: -0.4}, {X: 0, Y: -0.4}, {X: 0, Y: 0.4}, {X: 2, Y: 0.4}, {X: 2, Y: 1}, {X: -1, Y: 1}}
	for n := range 60 {
		outline := []occupancy.Polygon{car, notched, occupancy.Rectangle(-0.2, 0.2, 0.3)}[n%3]
		from := occupancy.Place{X: 10, Y: 6 * random.Float64(), YawRad: random.NormFloat64() / 2}
		to := occupancy.Place{X: 24, Y: 8*random.Float64() - 1, YawRad: random.NormFloat64() / 2}
		walker := mover(1, 12+8*random.Float64(), -3, 0, 6*random.Float64())
		walker.SizeM = geom.Vec3{}
		toPostM, toWalkerM := 5.1, math.Inf(1)
		for timeS := 0.0; timeS <= 1; timeS += 1.0 / 512 {
			moved := outline.Moved(from.Lerp(to, timeS).Pose())
			toPostM = min(toPostM, slowGapM(moved, []geom.Vec3{{X: 18.1, Y: 3.1}}))
			toWalkerM = min(toWalkerM, slowGapM(moved, []geom.Vec3{walker.Path.At(timeS).Pose().T}))
		}
		c := sweep(grid, outline, from, to, walker)
		if math.Abs(c.ToStaticM-max(toPostM-0.1, 0)) > 0.1 || math.Abs(c.ToActorsM-toWalkerM) > 0.05+0.1*toWalkerM {
			t.Errorf("case %d: %+v, want %.2f m from the post's centre and %.2f m from the walker", n, c, toPostM, toWalkerM)
		}
	}
}

func TestTheDistanceFieldIsExact(t *testing.T) {
	s := occupancy.NewSituation(gridOf(look(0, 0, board{18.1, 3, 5, 0, 1, 0}, board{9.1, -4, -3.9, 0, 1, 0}, board{25.1, -9, 1, 0, 1, 0})).Map(), nil)
	var solid []geom.Vec3
	for at, state := range s.States() {
		if state == 100 {
			solid = append(solid, s.Centre(at))
		}
	}
	for at := 0; at < s.Side*s.Side; at += 37 {
		wantM := math.Inf(1)
		for _, p := range solid {
			wantM = min(wantM, p.Sub(s.Centre(at)).Norm())
		}
		if got := float64(s.DistancesM()[at]); math.Abs(got-wantM) > 1e-3 {
			t.Fatalf("at %v the distance is %v, want %v", s.Centre(at), got, wantM)
		}
	}
}

// unsure is an actor beside the lane whose position at 1 s has a deviation of 1 m.
func unsure(y, existence float64) occupancy.Actor {
	a := mover(1, 20, y, 0, 0)
	a.Existence, a.Path[1].Covariance = existence, occupancy.Covariance{XX: 1, YY: 1}
	return a
}

func TestProbabilitiesFollowTheCovariance(t *testing.T) {
	grid := gridOf(look(0, 0))
	normal := func(z float64) float64 { return math.Erfc(-z/math.Sqrt2) / 2 }
	for _, c := range []struct{ y, existence float64 }{{2.9, 1}, {3.9, 1}, {2.9, 0.5}} {
		want := c.existence * normal(1.9-c.y) * (2*normal(3.35) - 1)
		got := sweep(grid, car, occupancy.Place{X: 10}, occupancy.Place{X: 20 - 1.35}, unsure(c.y, c.existence))
		if got.State() != occupancy.Free || math.Abs(got.Probability-want) > 0.003 {
			t.Errorf("%+v: got %+v, want a probability of %.3f", c, got, want)
		}
	}
	s := occupancy.NewSituation(grid.Map(), []occupancy.Actor{unsure(0.1, 1), mover(2, 10, -3, 0, 6)})
	for _, c := range []struct{ timeS, x, y, want float64 }{
		{0, 20.1, 0.1, 100}, {0, 20.1, 2.1, 0}, {1, 20.1, 0.1, 53}, {1, 20.1, 2.1, 13}, {0, 10.1, 3.1, 0}, {1, 10.1, 3.1, 100}, {1, 10.1, -3.1, 0}, {1, -9, 0, -1},
	} {
		if at, _ := s.Index(geom.V(c.x, c.y, 0)); math.Abs(float64(s.Future(c.timeS)[at])-c.want) > 0.9 {
			t.Errorf("%+v: got %d", c, s.Future(c.timeS)[at])
		}
	}
}

func TestAStandingActorsBoxGivesWayToBareGround(t *testing.T) {
	parked := mover(1, 17, 2.5, 0, 0) // Its box is 2 m too wide.
	parked.Moving, parked.SizeM = false, geom.V(4, 4, 1.5)
	grid := gridOf(look(0, 0, board{15.1, 2.5, 4.5, 0, 1.5, 0}))
	if c := sweep(grid, car, occupancy.Place{X: 5}, occupancy.Place{X: 24}, parked); c.State() != occupancy.Free || math.Abs(c.ToActorsM-1.5) > 0.2 {
		t.Errorf("past it: %+v", c)
	}
	if c := sweep(grid, occupancy.Rectangle(0, 0.2, 0.2), occupancy.Place{X: 18, Y: 1}, occupancy.Place{X: 18, Y: 4}, parked); c.ToActorsM != 0 {
		t.Errorf("into its hidden side: %+v", c)
	}
}

func TestEncodeKeepsWhatQueriesNeed(t *testing.T) {
	m := gridOf(look(0, 0, board{18.1, 3, 5, 0, 1, 0})).Map()
	traffic := occupancy.Traffic{Ego: mover(0, 0, 0, 1, 0), Actors: []occupancy.Actor{unsure(3, 0.5)}}
	data := occupancy.Encode(m, traffic)
	decoded, same, err := occupancy.Decode(data)
	if err != nil || decoded.Window != m.Window || !slices.Equal(occupancy.NewSituation(decoded, same.Actors).States(), occupancy.NewSituation(m, traffic.Actors).States()) {
		t.Fatalf("the grid differs, or %v", err)
	}
	if got, want := same.Actors[0], traffic.Actors[0]; !reflect.DeepEqual(got.Track, want.Track) || got.Path[1].MoveM(want.Path[1].Place, 1) > 1e-5 || got.Path[1].Covariance != want.Path[1].Covariance {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for _, length := range []int{0, 20, 5000, len(data) - 100, len(data) - 1} {
		if _, _, err := occupancy.Decode(data[:length]); err == nil {
			t.Errorf("%d of %d bytes decode", length, len(data))
		}
	}
}

// BenchmarkSweep times 1,000 candidates of 3 s among 24 actors, with the frame's distance field.
func BenchmarkSweep(b *testing.B) {
	m := gridOf(look(0, 0, board{18.1, 3, 9, 0, 1, 0}, board{12.1, -9, -3, 0, 1, 0})).Map()
	query, random := occupancy.Query{RangeM: 3}, rand.New(rand.NewPCG(1, 2))
	for n := range 24 {
		a := mover(uint32(n), float64(2*n), float64(n%2*8-4), float64(n%3-1)*8, 0)
		a.Path[1].Covariance = occupancy.Covariance{XX: 0.5, YY: 0.1}
		query.Actors = append(query.Actors, a)
	}
	candidates := make([][]occupancy.Place, 1000)
	for step := range 31 {
		query.TimesS = append(query.TimesS, float64(step)/10)
	}
	for i := range candidates {
		twist := geom.Twist{Linear: geom.V(10*random.Float64(), 0, 0), Angular: geom.V(0, 0, random.NormFloat64()/20)}
		for _, timeS := range query.TimesS {
			candidates[i] = append(candidates[i], occupancy.PlaceOf(twist.Scale(timeS).Exp()))
		}
	}
	for b.Loop() {
		query.Body = occupancy.NewBody(car, 0.2)
		sweeper := occupancy.NewSituation(m, nil).Sweeper(query)
		for _, candidate := range candidates {
			sweeper.Sweep(candidate)
		}
	}
}
