package eval

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"

	"gswam/core/img/metrics"
	"gswam/internal/atomicfile"
	"gswam/internal/textfile"
	"gswam/offline/report"
)

// Result is the content of metrics.json.
type Result struct {
	Input string `json:"input"`
	// Complete is false if the replay was interrupted or failed; the scores then cover the frames before that.
	Complete bool `json:"complete"`
	Frames   int  `json:"frames"`
	// Models names the networks that perception used, and where each ran.
	Models string `json:"models,omitempty"`
	// MovingFrom says what marked the moving actors' pixels: "tracks" or "labels".
	MovingFrom string    `json:"moving_from,omitempty"`
	Integrity  Integrity `json:"integrity,omitzero"`
	Scores     Scores    `json:"scores"`
	// Worst are the moments that the report lists.
	Worst report.Worst `json:"worst,omitzero"`
	// Fingerprint changes with the input, the settings and the program.
	Fingerprint string `json:"fingerprint,omitempty"`
}

// Scores holds rows by name, such as "given/h1" or "ego@1.0s".
type Scores map[string]Row

// Row holds values by name, such as "psnr". What could not be measured is absent.
type Row map[string]float64

// The names of rows, besides replay's kinds of frames.
const (
	copyLastRow  = "copy_last"
	labelsRow    = "labels"
	roadUsersRow = "road_users"
	speedRow     = "speed"
)

// The names of values.
const (
	psnrKey             = "psnr"
	ssimKey             = "ssim"
	lpipsKey            = "lpips"
	sharpnessKey        = "sharpness"
	movingPSNRKey       = "moving_psnr"
	movingSSIMKey       = "moving_ssim"
	filledKey           = "filled_share"
	casesKey            = "cases"
	errorKey            = "error_m"
	constantVelocityKey = "constant_velocity_m"
	coveredKey          = "in_90_percent_region"
	recallKey           = "recall"
	travelErrorKey      = "travel_error_1s_m"
	travelCasesKey      = "travel_cases"
	falseMoversKey      = "false_movers_per_frame"
	idSwitchesKey       = "id_switches"
	rateKey             = "frames_per_second"
	toActionsKey        = "to_actions_median_ms"
	toActionsTailKey    = "to_actions_p99_ms"
	toFuturesKey        = "to_futures_median_ms"
	memoryKey           = "peak_memory_mb"
)

// set stores the measured values of row to four decimals, unless it has none.
func (s Scores) set(name string, row Row) {
	kept := Row{}
	for key, value := range row {
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			kept[key] = math.Round(value*1e4) / 1e4
		}
	}
	if len(kept) > 0 {
		s[name] = kept
	}
}

// meanRow averages each value over the rows that have it, and adds up the counts.
func meanRow(rows []Row) Row {
	means := map[string]metrics.Mean{}
	for _, row := range rows {
		for key, value := range row {
			means[key] = means[key].Add(one(value))
		}
	}
	mean := Row{}
	for key, m := range means {
		mean[key] = m.Value()
		if strings.HasSuffix(key, casesKey) || key == idSwitchesKey {
			mean[key] = m.Sum
		}
	}
	return mean
}

func one(value float64) metrics.Mean { return metrics.Mean{Sum: value, Count: 1} }

// indicator is one for true and zero for false, so that its mean is a share.
func indicator(condition bool) metrics.Mean {
	if condition {
		return one(1)
	}
	return one(0)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func writeJSON(path string, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, append(text, '\n'))
}

func readJSON(path string, value any) error {
	text, err := textfile.Read(path)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(text), value)
}
