package drive

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
)

// Tally sums up the drives of one mode.
type Tally struct {
	Drives, Collisions int
	// Avoidable collisions are those in a scenario that the planner got through with the true state.
	Avoidable     int
	NeedlessStops int
	// ProgressShare is of the distance that it went with the true state.
	ProgressShare float64
}

// Sum tallies the outcomes of one mode, in the scenarios of one kind, or of all if kind is empty.
func Sum(outcomes []Outcome, mode Mode, kind string) (t Tally) {
	informed := map[[2]any]Outcome{}
	for _, o := range outcomes {
		if o.Mode == Truth {
			informed[[2]any{o.Kind, o.Seed}] = o
		}
	}
	var progressM, possibleM float64
	for _, o := range outcomes {
		if o.Mode != mode || kind != "" && o.Kind != kind {
			continue
		}
		best := informed[[2]any{o.Kind, o.Seed}]
		t.Drives, t.NeedlessStops, progressM, possibleM = t.Drives+1, t.NeedlessStops+o.NeedlessStops, progressM+o.ProgressM, possibleM+best.ProgressM
		if o.Collided {
			t.Collisions++
		}
		if o.Collided && !best.Collided {
			t.Avoidable++
		}
	}
	t.ProgressShare = progressM / possibleM
	return t
}

// WriteTable writes a row for each mode, and under it one for each kind of scenario.
func WriteTable(w io.Writer, outcomes []Outcome) error {
	var modes []Mode
	for _, o := range outcomes {
		if !slices.Contains(modes, o.Mode) {
			modes = append(modes, o.Mode)
		}
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Planner given\tDrives\tCollisions\tAvoidable\tNeedless stops\tProgress")
	for _, mode := range modes {
		for _, kind := range append([]string{""}, Kinds()...) {
			name, t := "  "+kind, Sum(outcomes, mode, kind)
			if kind == "" {
				name = string(mode)
			}
			if t.Drives > 0 && (kind == "" || mode != Truth) {
				fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%.0f%%\n", name, t.Drives, t.Collisions, t.Avoidable, t.NeedlessStops, 100*t.ProgressShare)
			}
		}
	}
	return table.Flush()
}
