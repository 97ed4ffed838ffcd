package testdata

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// recorder notes how a test would have ended.
type recorder struct {
	testing.TB
	ending string
}

func (r *recorder) Fatal(args ...any) { r.ending += "fail: " + fmt.Sprint(args...) }
func (r *recorder) Skip(args ...any)  { r.ending += "skip: " + fmt.Sprint(args...) }

func TestWhatIsMissingSkipsExceptInCI(t *testing.T) {
	t.Setenv("GSWAM_SHARED", t.TempDir())
	t.Setenv("GSWAM_PYTHON", "")
	for ci, want := range map[string]string{"": "skip: ", "true": "fail: "} {
		t.Setenv("CI", ci)
		for remedy, need := range map[string]func(testing.TB) string{
			"GSWAM_SHARED": func(t testing.TB) string { return Shared(t, "data/absent") },
			"GSWAM_PYTHON": Python,
		} {
			r := &recorder{TB: t}
			if need(r); !strings.HasPrefix(r.ending, want) || !strings.Contains(r.ending, remedy) {
				t.Errorf("CI=%q: got %q, want %q and a mention of %s", ci, r.ending, want, remedy)
			}
		}
	}
}

func TestSharedFindsWhatIsThere(t *testing.T) {
	want := filepath.Join(t.TempDir(), "data")
	if err := os.Mkdir(want, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GSWAM_SHARED", filepath.Dir(want))
	if r := (&recorder{TB: t}); Shared(r, "data") != want || r.ending != "" {
		t.Errorf("did not find %s: %q", want, r.ending)
	}
}
