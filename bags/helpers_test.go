package bags

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gswam/bags/mcap"
	"gswam/bags/record"
	"gswam/msgs"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

// wantError fails unless err is one line that holds every part.
func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one line with %q", err, part)
		}
	}
}

func logInto(text *bytes.Buffer) *slog.Logger { return slog.New(slog.NewTextHandler(text, nil)) }

// writeFile puts a file under folder, and returns its path.
func writeFile[T string | []byte](t testing.TB, folder, name string, content T) string {
	t.Helper()
	path := filepath.Join(folder, name)
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// entry is one message of a test's bag.
type entry struct {
	topic  string
	millis int64
	value  msgs.Message
}

func mcapBytes(t testing.TB, entries ...entry) []byte {
	var file bytes.Buffer
	bag := mcap.NewWriter(&file)
	for _, e := range entries {
		check(t, bag.Write(e.topic, e.millis*1e6, e.value))
	}
	check(t, bag.Close())
	return file.Bytes()
}

// readAll returns a recording's records up to the first error, and the warnings.
func readAll(path string) (records []record.Record, warnings string, err error) {
	var log bytes.Buffer
	recording, err := Open(path, Options{Log: logInto(&log)})
	if err != nil {
		return nil, log.String(), err
	}
	defer recording.Close()
	for r, err := range recording.Records(recording.Topics...) {
		if err != nil {
			return records, log.String(), err
		}
		records = append(records, r)
	}
	return records, log.String(), nil
}
