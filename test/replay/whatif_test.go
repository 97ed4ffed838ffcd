package replay

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhatIfOnASavedMap(t *testing.T) {
	const candidates = `{"dt": [1, 2],` + "\n" + `"candidates": [[[2, 0, 0], [4, 0, 0]], [[8, -3, -0.7], [12, -12, -1.2]], [[-10, 0, 0], [-30, 0, 0]]]}` + "\n"
	saved := filepath.Join(evaluated(t), "map.gswam")
	whole := gswam(t, "what-if", saved, tracksFile(t, candidates), "--frame", "10")
	var states []string
	for line := range strings.Lines(whole) {
		var answer struct {
			State     string
			ContactDt *float64 `json:"contact_dt"`
		}
		check(t, json.Unmarshal([]byte(line), &answer))
		if states = append(states, answer.State); (answer.ContactDt != nil) != (answer.State == "collision") {
			t.Errorf("got %s", line)
		}
	}
	if got := strings.Join(states, " "); got != "free collision unknown" {
		t.Errorf("in the lane, into the houses and backwards: %s", whole)
	}
	if windows := "\ufeff" + strings.ReplaceAll(candidates, "\n", "\r\n"); gswam(t, "what-if", saved, tracksFile(t, windows), "--frame", "10") != whole {
		t.Error("the file as Windows saves it gives another answer")
	}
	if reacting := gswam(t, "what-if", saved, tracksFile(t, candidates), "--frame", "10", "--react"); strings.Count(reacting, "\n") != 3 {
		t.Errorf("with the actors reacting: %s", reacting)
	}
	for want, c := range map[string][2]string{
		"frame 0 has no grid": {candidates, "0"}, "no frame 99": {candidates, "99"}, `unknown field "times"`: {`{"times": [1]}`, "10"},
		"needs x, y and yaw": {`{"dt": [1], "candidates": [[[1, 2]]]}`, "10"}, "one for each of the 2 dt": {`{"dt": [1, 2], "candidates": [[[1, 2, 0]]]}`, "10"},
	} {
		p := command(t, "what-if", saved, tracksFile(t, c[0]), "--frame", c[1])
		p.failed(t, p.Run(), want)
	}
}
