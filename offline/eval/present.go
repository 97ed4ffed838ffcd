package eval

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"gswam/offline/replay"
	"gswam/offline/report"
)

// The keys of plotted values, besides the names of rows.
const (
	toActionsLine = "to_actions"
	toFuturesLine = "to_futures"
	memoryLine    = "memory"
)

// decimals says how finely each value is shown; counts have none.
var decimals = map[string]int{
	psnrKey: 2, ssimKey: 3, lpipsKey: 3, sharpnessKey: 2, movingPSNRKey: 2, movingSSIMKey: 3, filledKey: 3,
	errorKey: 2, constantVelocityKey: 2, coveredKey: 2, recallKey: 2, travelErrorKey: 2, falseMoversKey: 2, rateKey: 1,
	nearKeys.moving: 2, nearKeys.standing: 2, nearKeys.centreError: 2, nearKeys.error1s: 2, nearKeys.error3s: 2,
	farKeys.moving: 2, farKeys.standing: 2, farKeys.centreError: 2, farKeys.error1s: 2, farKeys.error3s: 2,
	pedestriansKey: 2, rightClassKey: 2, overlapKey: 2, switchShareKey: 3, brierKey: 3, blockedKey: 2, unknownKey: 2,
}

const absent = "-"

// text returns a value as it is shown.
func (r Row) text(key string) string {
	value, measured := r[key]
	if !measured {
		return absent
	}
	return strconv.FormatFloat(value, 'f', decimals[key], 64)
}

// titled is a row or a column with its heading.
type titled struct{ name, title string }

func (s *scorer) summarize(title string, result *Result) report.Summary {
	facts := []string{
		fmt.Sprintf("%d frames of %d×%d", s.frames, s.widthPx, s.heightPx),
		fmt.Sprintf("%.0f m in %v", s.distanceM, time.Duration(s.durationS*float64(time.Second)).Round(100*time.Millisecond)),
	}
	if len(s.others) > 0 {
		facts = append(facts, fmt.Sprintf("%d cameras", 1+len(s.others)))
	}
	if s.networks != "" {
		facts = append(facts, s.networks)
	}
	tables := []report.Table{
		s.imageTable(result), s.cameraTable(result.Scores), pathTable(result.Scores), drivenTable(result.Scores),
		labelTable(result.Scores), roadUserTable(result.Scores[roadUsersRow]),
	}
	return report.Summary{
		Title: title, Facts: facts, Faults: result.Integrity.faultLines(), Plots: s.plots(),
		Tiles:  slices.Concat(result.Integrity.tiles(), contestTiles(result.Scores), s.speedTiles(result.Scores[speedRow])),
		Tables: slices.DeleteFunc(tables, func(table report.Table) bool { return len(table.Rows) == 0 }),
	}
}

// contest is a headline score, and where its baseline's is.
type contest struct {
	label, row, key, unit              string
	better                             report.Direction
	baseline, baselineRow, baselineKey string
}

func imageContest(label, row string) contest {
	return contest{label, row, psnrKey, "dB", report.Higher, "copy last frame", copyLastRow, psnrKey}
}

func pathContest(label, bodies string) contest {
	return contest{label, pathRow(bodies, 1), errorKey, "m", report.Lower, "constant velocity", pathRow(bodies, 1), constantVelocityKey}
}

var (
	predictedContest = imageContest("PSNR, predicted camera", replay.Predicted)
	egoContest       = pathContest("Ego error at 1 s", egoBodies)
	actorContest     = pathContest("Actor error at 1 s", actorBodies)
	contests         = []contest{
		predictedContest, imageContest("PSNR, given camera", replay.Given),
		{"PSNR, whole rig", cameraRow(replay.Predicted, wholeRig), psnrKey, "dB", report.Higher, "copy last frame", cameraRow(copyLastRow, wholeRig), psnrKey},
		egoContest, actorContest,
	}
)

// tile returns nil if the score was not measured.
func (c contest) tile(scores Scores) *report.Tile {
	value, measured := scores[c.row][c.key]
	if !measured {
		return nil
	}
	tile := &report.Tile{Label: c.label, Value: value, Decimals: decimals[c.key], Unit: c.unit, Better: c.better}
	if baseline, measured := scores[c.baselineRow][c.baselineKey]; measured {
		tile.Baseline = &report.Baseline{Name: c.baseline, Value: baseline}
	}
	return tile
}

func contestTiles(scores Scores) (tiles report.Tiles) {
	for _, c := range contests {
		if tile := c.tile(scores); tile != nil {
			tiles = append(tiles, *tile)
		}
	}
	return tiles
}

func (s *scorer) speedTiles(speed Row) report.Tiles {
	rate := "Replay"
	if s.allMetrics {
		rate = "Replay with scoring"
	}
	return report.Tiles{
		{Label: "Image to actions", Value: speed[toActionsKey], Unit: "ms", Better: report.Lower, Beside: "99th percentile: " + speed.text(toActionsTailKey)},
		{Label: rate, Value: speed[rateKey], Decimals: decimals[rateKey], Unit: "frames/s", Better: report.Higher, Beside: "peak memory: " + speed.text(memoryKey) + " MB"},
	}
}

func (s *scorer) plots() []report.Plot {
	var quality []report.Line
	for _, horizon := range s.horizons {
		quality = append(quality,
			report.Line{Key: replay.AtHorizon(replay.Predicted, horizon), Label: fmt.Sprintf("%d ahead", horizon)},
			report.Line{Key: replay.AtHorizon(copyLastRow, horizon), Label: "copy last", Baseline: true})
	}
	paths := []report.Line{
		{Key: report.EgoErrorKey, Label: egoBodies}, {Key: report.EgoConstantVelocityKey, Label: "constant velocity", Baseline: true},
		{Key: report.ActorErrorKey, Label: actorBodies}, {Key: report.ActorConstantVelocityKey, Label: "constant velocity", Baseline: true},
	}
	latency := []report.Line{{Key: toActionsLine, Label: "image to actions"}, {Key: toFuturesLine, Label: "image to future frames"}}
	return []report.Plot{
		{Title: "Error at 1 s", Unit: "m, at the frame that made the prediction; lower is better", FromZero: true, Lines: paths},
		{Title: "PSNR", Unit: "dB, higher is better", Lines: quality},
		{Title: "Range", Unit: "m", FromZero: true, Lines: []report.Line{{Key: report.RangeKey, Label: "how far a car would be seen"}}},
		{Title: "Latency", Unit: "ms", FromZero: true, Lines: latency},
		{Title: "Memory", Unit: "MB", FromZero: true, Lines: []report.Line{{Key: memoryLine, Label: "held by the process"}}},
	}
}

func (s *scorer) imageTable(result *Result) report.Table {
	var rows []titled
	for _, horizon := range s.horizons {
		for _, kind := range predictionKinds {
			rows = append(rows, titled{replay.AtHorizon(kind.name, horizon), fmt.Sprintf("%d ahead, %s", horizon, kind.title)})
		}
	}
	rows = append(rows, titled{replay.Past, "past, from the map"}, titled{replay.Withheld, "withheld, from the map"})
	note := "gswam eval adds SSIM, sharpness, moving actors, the given camera and the saved map."
	if s.allMetrics {
		note = "The given camera is the pose later measured for the frame. Sharpness is edge strength over the real frame's. " +
			"Filled is the share of pixels that no splat covered. Moving actors are marked by the " + result.MovingFrom + "."
	}
	return table(result.Scores, "Frames", note, rows, []titled{
		{psnrKey, "PSNR"}, {ssimKey, "SSIM"}, {lpipsKey, "LPIPS"}, {sharpnessKey, "sharpness"}, {movingPSNRKey, "moving PSNR"},
		{movingSSIMKey, "moving SSIM"}, {filledKey, "filled"}, {casesKey, "frames"},
	})
}

func pathTable(scores Scores) report.Table {
	var rows []titled
	for _, kind := range []titled{{egoBodies, "ego"}, {actorBodies, "moving actors"}} {
		for _, dtS := range scoredS {
			rows = append(rows, titled{pathRow(kind.name, dtS), fmt.Sprintf("%s at %g s", kind.title, dtS)})
		}
	}
	return table(scores, "Paths", "Mean distance on the ground from the predicted position to where perception later saw the body.", rows,
		[]titled{{errorKey, "error (m)"}, {constantVelocityKey, "constant velocity (m)"}, {coveredKey, "in 90% region"}, {casesKey, "cases"}})
}

func drivenTable(scores Scores) report.Table {
	return table(scores, "Path driven", "What each frame's grid and actors said of the path that the vehicle then took. It did not collide, so lower is better.",
		[]titled{{drivenRow, fmt.Sprintf("next %d s", drivenS)}}, []titled{{blockedKey, "share called blocked"}, {unknownKey, "share called unknown"}, {casesKey, "frames"}})
}

func labelTable(scores Scores) report.Table {
	return table(scores, "Against labels", "Moving objects in clear view within 30 m. The run's own odometry places the labels in the world, "+
		"so travel is scored only where the replay goes on for another second.",
		[]titled{{labelsRow, "moving objects"}}, []titled{
			{recallKey, "recall"}, {casesKey, "cases"}, {falseMoversKey, "false a frame"}, {idSwitchesKey, "id switches"},
			{travelErrorKey, "1 s travel error (m)"}, {constantVelocityKey, "constant velocity (m)"}, {travelCasesKey, "cases"},
		})
}

func roadUserTable(row Row) report.Table {
	t := report.Table{
		Title: "Every labelled road user", Header: []string{"", "value", "cases"},
		Note: "Near is within 25 m, and far from there to 50 m. The Brier score is the mean squared error of the actors' existence probabilities.",
	}
	for _, figure := range []titled{
		{nearKeys.moving, "recall, moving, near"}, {farKeys.moving, "recall, moving, far"},
		{nearKeys.standing, "recall, standing, near"}, {farKeys.standing, "recall, standing, far"}, {pedestriansKey, "recall, pedestrians, near"},
		{falseMoversKey, "false movers a frame"}, {switchShareKey, "share of id switches"}, {brierKey, "Brier score of existence"},
		{rightClassKey, "right class, near"}, {overlapKey, "vehicles' overlap (IoU)"},
		{nearKeys.centreError, "centre error, near (m)"}, {farKeys.centreError, "centre error, far (m)"},
		{nearKeys.error1s, "error at 1 s, near (m)"}, {farKeys.error1s, "error at 1 s, far (m)"},
		{nearKeys.error3s, "error at 3 s, near (m)"}, {farKeys.error3s, "error at 3 s, far (m)"}, {coveredKey, "in 90% region"},
	} {
		if value := row.text(figure.name); value != absent {
			t.Rows = append(t.Rows, []string{figure.title, value, row.text(casesOf(figure.name))})
		}
	}
	return t
}

// table lays out those of the rows and columns that hold a value.
func table(scores Scores, title, note string, rows, columns []titled) report.Table {
	rows = slices.DeleteFunc(rows, func(row titled) bool { return scores[row.name] == nil })
	columns = slices.DeleteFunc(columns, func(column titled) bool {
		return !slices.ContainsFunc(rows, func(row titled) bool { return scores[row.name].text(column.name) != absent })
	})
	t := report.Table{Title: title, Note: note, Header: []string{""}}
	for _, column := range columns {
		t.Header = append(t.Header, column.title)
	}
	for _, row := range rows {
		cells := []string{row.title}
		for _, column := range columns {
			cells = append(cells, scores[row.name].text(column.name))
		}
		t.Rows = append(t.Rows, cells)
	}
	return t
}
