package drive

import (
	"image/gif"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gswam/core/geom"
	"gswam/nodes/suite"
	"gswam/offline/street"
)

func outcomesOf(t *testing.T, scenarios []Scenario, animationPath string, modes ...Mode) (outcomes []Outcome) {
	t.Helper()
	options := Options{Settings: suite.DefaultSettings(), WidthPx: 496, Log: slog.New(slog.DiscardHandler), AnimationPath: animationPath}
	options.Settings.Perception.Models.Folder = "none"
	for outcome, err := range All(t.Context(), scenarios, modes, options) {
		if err != nil {
			t.Fatal(err)
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes
}

func TestTheTrueStateGetsThroughEveryKindAndTheJudgeSeesACrash(t *testing.T) {
	scenarios, _ := Scenarios(Kinds(), 1, len(Kinds()))
	rammed := Scenario{Kind: "rest", Seed: 99, CruiseMPerS: 1, Staged: []street.RoadUser{{Kind: street.Tram, StartM: geom.V(30, laneY, 0), VelocityMPerS: along(-20)}}}
	outcomes := outcomesOf(t, append(scenarios, rammed), "", Truth)
	for _, o := range outcomes {
		if o.Collided != (o.Seed == rammed.Seed) || !o.Collided && o.ProgressM < 15 {
			t.Errorf("%+v", o)
		}
	}
	if _, err := Scenarios([]string{"moose"}, 1, 1); err == nil || !strings.Contains(err.Error(), "choose among rest") {
		t.Errorf("an unknown kind gives %v", err)
	}
}

func TestThePlannerDrivesOnGswamsOutputs(t *testing.T) {
	if testing.Short() {
		t.Skip("it draws three drives")
	}
	scenarios, _ := Scenarios([]string{"rest", "barrier", "freeze"}, 1, 3)
	path := filepath.Join(t.TempDir(), "drive.gif")
	outcomes := outcomesOf(t, scenarios, path, Truth, Learned)
	if sum := Sum(outcomes, Learned, ""); sum.Drives != 3 || sum.Collisions > 0 || sum.ProgressShare < 0.75 {
		t.Errorf("%+v, from %+v", sum, outcomes)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if animation, err := gif.DecodeAll(file); err != nil || len(animation.Image) != 30 {
		t.Errorf("the animation is not of 30 pictures, or %v", err)
	}
}

func TestOnlyCollisionsThatTheTrueStateAvoidsAreAvoidable(t *testing.T) {
	var table strings.Builder
	err := WriteTable(&table, []Outcome{
		{Kind: "child", Seed: 1, Mode: Truth, ProgressM: 40}, {Kind: "child", Seed: 1, Mode: Still, Collided: true, ProgressM: 20, NeedlessStops: 3},
		{Kind: "lead", Seed: 2, Mode: Truth, Collided: true, ProgressM: 10}, {Kind: "lead", Seed: 2, Mode: Still, Collided: true, ProgressM: 10},
	})
	if got := strings.Join(strings.Fields(table.String()), " "); err != nil || !strings.HasSuffix(got, "truth 2 1 0 0 100% none 2 2 1 3 60% lead 1 1 0 0 100% child 1 1 1 3 50%") {
		t.Errorf("got %q and %v", got, err)
	}
}
