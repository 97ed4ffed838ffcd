package bags

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gswam/bags/mcap"
	"gswam/internal/randomvalue"
	"gswam/internal/testdata"
	"gswam/msgs"
)

func python(t *testing.T, arguments ...string) {
	t.Helper()
	if out, err := exec.Command(testdata.Python(t), arguments...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out[max(0, len(out)-3000):])
	}
}

func TestRealBagsHoldWhatRosbagsReads(t *testing.T) {
	t.Parallel()
	var paths []string
	for _, pattern := range []string{"*/*.bag", "*/metadata.yaml", "*/*/metadata.yaml", "*/*/*/metadata.yaml"} {
		found, _ := filepath.Glob(filepath.Join(testdata.Shared(t, "data/bags"), pattern))
		paths = append(paths, found...)
	}
	if len(paths) < 15 {
		t.Fatalf("found only %d bags", len(paths))
	}
	arguments := []string{"testdata/compare.py"}
	for i, path := range paths {
		path = strings.TrimSuffix(path, "metadata.yaml")
		converted := filepath.Join(t.TempDir(), fmt.Sprint(i, ".mcap"))
		count, err := Convert(t.Context(), path, converted, Options{}, false)
		if indexed := indexedCount(t, path); err != nil || count != indexed {
			t.Fatalf("%s: converted %d of the %d messages in its index: %v", path, count, indexed, err)
		}
		arguments = append(arguments, path, converted)
	}
	python(t, arguments...)
}

func indexedCount(t *testing.T, path string) (count int) {
	recording := must(Open(path, Options{}))(t)
	defer recording.Close()
	for _, topic := range recording.Topics {
		count += topic.Count
	}
	return count
}

func TestEveryTypeIsAsROSDefinesIt(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "types.mcap")
	bag := must(mcap.Create(path))(t)
	for _, name := range msgs.TypeNames() {
		for seed := range uint64(3) {
			if message := msgs.New(name); strings.Contains(name, "/msg/") {
				randomvalue.Fill(message, seed)
				check(t, bag.Write("/"+name, 1, message))
			}
		}
	}
	check(t, bag.Close())
	python(t, "testdata/check_types.py", path)
}
