package eval

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gswam/offline/replay"
	"gswam/offline/report"
)

// threshold is how far a score may worsen before that is a regression.
type threshold struct {
	key string
	// worse is the sign of a change for the worse, or zero for a coverage, which is worse the farther it is from nominalCoverage.
	worse     float64
	tolerance float64
}

const nominalCoverage = 0.9

// worsening returns by how much a value has become worse, to four decimals.
func (g threshold) worsening(was, is float64) float64 {
	change := g.worse * (is - was)
	if g.worse == 0 {
		change = math.Abs(is-nominalCoverage) - math.Abs(was-nominalCoverage)
	}
	return math.Round(change*1e4) / 1e4
}

// guards reports whether the threshold applies in a row. Coverage says something only against labels, not against perception's own later estimate.
func (g threshold) guards(row string) bool {
	return !strings.HasPrefix(row, copyLastRow) && (g.key != coveredKey || row == roadUsersRow)
}

// thresholds leave out speed, which depends on the machine and its load.
var thresholds = []threshold{
	{psnrKey, -1, 0.1},
	{ssimKey, -1, 0.005},
	{lpipsKey, +1, 0.005},
	{sharpnessKey, -1, 0.02},
	{movingPSNRKey, -1, 0.2},
	{movingSSIMKey, -1, 0.01},
	{errorKey, +1, 0.05},
	{recallKey, -1, 0.02},
	{travelErrorKey, +1, 0.05},
	{falseMoversKey, +1, 0.05},
	{nearKeys.moving, -1, 0.02},
	{nearKeys.standing, -1, 0.02},
	{pedestriansKey, -1, 0.02},
	{farKeys.moving, -1, 0.05},
	{farKeys.standing, -1, 0.05},
	{nearKeys.error1s, +1, 0.05},
	{farKeys.error1s, +1, 0.15},
	{coveredKey, 0, 0.05},
	{rightClassKey, -1, 0.02},
	{overlapKey, -1, 0.02},
	{brierKey, +1, 0.02},
	{blockedKey, +1, 0.03},
}

// Baseline is an earlier result, and how far a later one may fall short of it.
type Baseline struct {
	entries    []Entry
	thresholds []threshold
}

// LoadBaseline reads the result at path. Each tolerance replaces the default for the value of that name.
func LoadBaseline(path string, tolerances map[string]string) (*Baseline, error) {
	b := &Baseline{thresholds: slices.Clone(thresholds)}
	for _, key := range sortedKeys(tolerances) {
		at := slices.IndexFunc(thresholds, func(g threshold) bool { return g.key == key })
		tolerance, err := strconv.ParseFloat(tolerances[key], 64)
		if at < 0 || err != nil || !(tolerance >= 0) {
			return nil, fmt.Errorf("--tolerance %s=%s is not valid; the defaults are %s", key, tolerances[key], DefaultTolerances())
		}
		b.thresholds[at].tolerance = tolerance
	}
	var err error
	b.entries, err = loadEntries(path)
	return b, err
}

// DefaultTolerances lists the compared scores in the form of the --tolerance flag.
func DefaultTolerances() string {
	var pairs []string
	for _, g := range thresholds {
		pairs = append(pairs, fmt.Sprintf("%s=%g", g.key, g.tolerance))
	}
	return strings.Join(pairs, ",")
}

// loadEntries reads a metrics.json, as one entry without a name, a summary.json, or the folder of either.
func loadEntries(path string) ([]Entry, error) {
	file := path
	for _, name := range []string{replay.MetricsFile, replay.SummaryJSONFile} {
		if _, err := os.Stat(filepath.Join(path, name)); err == nil {
			file = filepath.Join(path, name)
		}
	}
	var either struct {
		Summary
		Result
	}
	err := readJSON(file, &either)
	switch {
	case err == nil && len(either.Recordings) > 0:
		return either.Recordings, nil
	case err == nil && len(either.Scores) > 0:
		return []Entry{{Result: either.Result}}, nil
	}
	return nil, fmt.Errorf("cannot compare with %s: %w; give a folder that eval wrote, or its metrics.json or summary.json",
		path, cmp.Or(err, errors.New("it holds no scores")))
}

// Compare sets the result at path beside the baseline, and counts the regressions:
// values that fell by more than their tolerance or are gone, and recordings that failed, are gone or changed length.
func (b *Baseline) Compare(path string) (table report.Table, regressions int, err error) {
	later, err := loadEntries(path)
	if err != nil {
		return table, 0, err
	}
	if (b.entries[0].Name == "") != (later[0].Name == "") {
		return table, 0, errors.New("one result is of a single recording and the other of several; compare with a recording's own folder")
	}
	table = report.Table{Title: "Score", Header: []string{"", "before", "after", "change", ""}}
	byName := map[string]Entry{}
	for _, after := range later {
		byName[after.Name] = after
	}
	for _, before := range b.entries {
		table.Rows = append(table.Rows, b.compareEntries(before, byName[before.Name])...)
	}
	for _, row := range table.Rows {
		if row[len(row)-1] == regressed {
			regressions++
		}
	}
	return table, regressions, nil
}

const regressed = "REGRESSED"

func (b *Baseline) compareEntries(before, after Entry) (rows [][]string) {
	title := func(words ...string) string { return strings.TrimSpace(before.Name + " " + strings.Join(words, " ")) }
	length := func(e Entry) string {
		if !e.Complete {
			return unfinished
		}
		return strconv.Itoa(e.Frames)
	}
	if !before.Complete || length(before) != length(after) {
		// An unfinished baseline cannot show that nothing regressed, so it fails too.
		return [][]string{{title("frames"), length(before), length(after), "", regressed}}
	}
	for _, name := range sortedKeys(before.Scores) {
		was, is := before.Scores[name], after.Scores[name]
		for _, g := range b.thresholds {
			if was.text(g.key) == absent || !g.guards(name) {
				continue
			}
			change, status := "", regressed
			if is.text(g.key) != absent {
				difference := math.Round((is[g.key]-was[g.key])*1e4) / 1e4
				change = fmt.Sprintf("%+.*f", decimals[g.key], difference)
				if worsening := g.worsening(was[g.key], is[g.key]); math.Abs(worsening) <= g.tolerance {
					status = ""
				} else if worsening < 0 {
					status = "better"
				}
			}
			rows = append(rows, []string{title(name, g.key), was.text(g.key), is.text(g.key), change, status})
		}
	}
	return rows
}
