package folder

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestEverySpellingKeepsTheNanoseconds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 500 {
		nanos := 1e18 + random.Int64N(9e17)
		date := time.Unix(0, nanos).UTC()
		for _, text := range []string{
			fmt.Sprint(nanos), fmt.Sprintf("%d.%03d", nanos/1e3, nanos%1e3), fmt.Sprintf("%d.%06d", nanos/1e6, nanos%1e6), fmt.Sprintf("%d.%09d", nanos/1e9, nanos%1e9),
			date.Format("2006-01-02 15:04:05.000000000"), date.Format("2006-01-02T15:04:05.999999999"), date.Format(time.RFC3339Nano),
		} {
			if got, err := parseTimes(text, false, ""); err != nil || !slices.Equal(got.inOrder, []int64{nanos}) {
				t.Fatalf("%q gave %v, %v", text, got, err)
			}
		}
	}
}

func TestTimesOfPlainFolders(t *testing.T) {
	const dated = "[1700000000000 1700000000050 1700000000150]"
	for name, c := range map[string]struct {
		images, times string
		want, warning string // milliseconds or part of the error, and part of the one warning
	}{
		"no numbers":            {"a b c", "", "[0 100 200]", "assuming 10 Hz"},
		"a gap in the numbers":  {"cam0_007 cam0_008 cam0_011", "", "[0 100 400]", "assuming 10 Hz"},
		"names in seconds":      {"1700000000.0 1700000000.05 1700000000.15", "", dated, ""},
		"names in milliseconds": {"1700000000000_l 1700000000050_l 1700000000150_l", "", dated, ""},
		"names in microseconds": {"1700000000000000 1700000000050000 1700000000150000", "", dated, ""},
		"names in nanoseconds":  {"1700000000000000000 1700000000050000000 1700000000150000000", "", dated, ""},
		"names from a start":    {"0 40 80", "", "[0 40 80]", "as milliseconds, which gives 25 Hz"},
		"names of mixed length": {"1.5 1.25 1.75", "", "[1250 1500 1750]", "as seconds, which gives 4 Hz"},
		"names far apart":       {"0 5000 10000", "", "[0 100 200]", "assuming 10 Hz"},
		"names from a calendar": {"20240101120000100 20240101120000200", "", "[0 100]", "assuming 10 Hz"},

		"seconds":            {"a b c", "0 0.05 0.15", "[0 50 150]", ""},
		"milliseconds":       {"a b c", "0 50 150", "[0 50 150]", ""},
		"microseconds":       {"a b c", "1500000000 1500050000 1500150000", "[1500000 1500050 1500150]", ""},
		"nanoseconds":        {"a b c", "0 5e7 1.5e8", "[0 50 150]", ""},
		"dated milliseconds": {"a b c", "1700000000000 1700000000050 1700000000150", dated, ""},
		"a fast camera":      {"a b c", "0 0.005 0.01", "[0 5 10]", ""},
		"a missing value":    {"0 1", "NaN 0.1 0.2", `line 1, "NaN", is not a time`, ""},
		"steps of one":       {"a b c", "0 1 2", "[0 1000 2000]", "as seconds, which gives 1 Hz"},
		"steps of five":      {"a b c", "0 5 10", "5 apart, which is a usual frame rate in no unit; name the unit", ""},
		"a named unit":       {"a b c", "time_ms 0 5 10", "[0 5 10]", ""},
		"a unit in a remark": {"a b c", "#seconds 0 5 10", "[0 5000 10000]", ""},

		"a deleted image":       {"0 2 3", "0 0.05 0.1 0.16", "[0 100 160]", "4 times for 3 images"},
		"counted from one":      {"1 3 4", "0 0.05 0.1 0.16", "[0 100 160]", "that of number 1"},
		"a line for each image": {"10 12 13", "0 0.1 0.16", "[0 100 160]", ""},
		"too many times":        {"a b", "0 0.1 0.2", "3 times for 2 images, whose names do not say", ""},
		"too few times":         {"0 1 2", "0 0.1", "2 times for 3 images, and no time for 2.png", ""},
	} {
		t.Run(name, func(t *testing.T) {
			var frames []Frame
			for i, image := range strings.Fields(c.images) {
				frames = append(frames, Frame{Path: image + ".png", Number: i})
			}
			path, logged := "", new(strings.Builder)
			if c.times != "" {
				path = filepath.Join(t.TempDir(), "times.txt")
				if err := os.WriteFile(path, []byte(strings.ReplaceAll(c.times, " ", "\n")), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			_, err := layout{}.setTimes(frames, path, slog.New(slog.NewTextHandler(logged, nil)))
			var millis []int64
			for _, f := range frames {
				millis = append(millis, f.Nanos/1e6)
			}
			if got := fmt.Sprint(millis); err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %s and %v, want %s", got, err, c.want)
			}
			if strings.Count(logged.String(), "\n") != min(len(c.warning), 1) || !strings.Contains(logged.String(), c.warning) {
				t.Errorf("it logged %q, want %q", logged, c.warning)
			}
		})
	}
}

func FuzzTimes(f *testing.F) {
	f.Add("2011-09-26 13:04:32.345808896\n1.036e-01\n\n12.5", false)
	f.Add("#timestamp [ns],filename\n1403715273262142976,1403715273262142976.png", true)
	f.Fuzz(func(t *testing.T, text string, named bool) {
		_, _ = parseList(text)
		file, _ := parseTimes(text, named, "")
		if slices.ContainsFunc(file.inOrder, func(nanos int64) bool { return nanos < 0 || nanos > lastNanos }) {
			t.Errorf("%v holds a time that no stamp can", file.inOrder)
		}
	})
}
