package eval

import (
	"path/filepath"
	"strings"
	"testing"

	"gswam/offline/replay"
)

func TestCompare(t *testing.T) {
	result := func(rest string) string {
		return filepath.Dir(writeFile(t, filepath.Join(t.TempDir(), replay.MetricsFile), `{"complete": true, "frames": 9, `+rest+`}`))
	}
	scores := func(psnr, errorM string) string {
		return `"scores": {"given": {"psnr": ` + psnr + `}, "ego@1.0s": {"error_m": ` + errorM + `}}`
	}
	before := result(scores("20.1", "0.5"))
	for _, c := range []struct {
		after       string
		tolerances  map[string]string
		regressions int
		shows       string
	}{
		{scores("20", "0.55"), nil, 0, "-0.10"},
		{scores("21", "0.1"), nil, 0, "better"},
		{scores("19.99", "0.5"), nil, 1, regressed},
		{scores("19.99", "0.56"), nil, 2, regressed},
		{scores("19.99", "0.5"), map[string]string{psnrKey: "0.5"}, 0, "19.99"},
		{`"scores": {"given": {"psnr": 20.1}}`, nil, 1, regressed},
		{scores("30", "0") + `, "frames": 4`, nil, 1, "frames"},
		{scores("30", "0") + `, "complete": false`, nil, 1, "unfinished"},
	} {
		baseline, err := LoadBaseline(before, c.tolerances)
		if err != nil {
			t.Fatal(err)
		}
		table, regressions, err := baseline.Compare(result(c.after))
		if err != nil || regressions != c.regressions || !strings.Contains(table.String(), c.shows) {
			t.Errorf("%s: %d regressions, error %v:\n%s", c.after, regressions, err, table)
		}
	}
}

func TestCompareBatchesByName(t *testing.T) {
	before, after := replay.Folder(t.TempDir()), replay.Folder(t.TempDir())
	_, _ = newFakeBatch(t, before, "a", "bb", "gone").EvaluateAll(t.Context())
	_, _ = newFakeBatch(t, after, "new", "bb", "a").EvaluateAll(t.Context())
	baseline, err := LoadBaseline(before.Path(replay.SummaryJSONFile), nil)
	if err != nil {
		t.Fatal(err)
	}
	if table, regressions, err := baseline.Compare(string(after)); err != nil || regressions != 1 || table.Rows[2][0] != "gone frames" {
		t.Errorf("%d regressions, error %v:\n%s", regressions, err, table)
	}
	if _, _, err := baseline.Compare(after.Path("a")); err == nil {
		t.Error("a batch was compared with a single result")
	}
}

func TestBadBaselines(t *testing.T) {
	path := writeFile(t, filepath.Join(t.TempDir(), "other.json"), "{}")
	for want, tolerances := range map[string]map[string]string{
		"holds no scores": nil, "pnsr=1 is not valid": {"pnsr": "1"}, "psnr=NaN is not valid": {psnrKey: "NaN"},
	} {
		if _, err := LoadBaseline(path, tolerances); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
