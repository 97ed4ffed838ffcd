package mapfile_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gswam/core/geom"
	"gswam/core/world/mapfile"
	"gswam/core/world/scene"
)

// childPath is the variable that tells a test that it runs in a child process, and where to save.
const childPath = "MAPFILE_TEST_CHILD_PATH"

// child returns the command that runs t's test again, to save at path.
func child(t *testing.T, path string) *exec.Cmd {
	if testing.Short() {
		t.Skip("short runs are also emulated ones, which cannot start a child")
	}
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), childPath+"="+path)
	return command
}

func entry(waypoints int, lost bool) mapfile.Entry {
	trajectory := make(geom.Trajectory, waypoints)
	for i := range trajectory {
		trajectory[i].Pose.T = geom.V(math.Sqrt(float64(i)), math.Cbrt(float64(i)), math.Sin(float64(i))) // which will not compress
	}
	return mapfile.Entry{Prediction: &scene.Prediction{Camera: camera, CameraTrajectory: trajectory}, Lost: lost}
}

func create(t *testing.T, path string) *mapfile.Writer {
	t.Helper()
	w, err := mapfile.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// wantMap expects a map alone in its folder.
func wantMap(t *testing.T, path string, count int, cutShort bool) {
	t.Helper()
	m, err := mapfile.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	entries, _ := os.ReadDir(filepath.Dir(path))
	if len(m.Frames()) != count || m.CutShort() != cutShort || len(entries) != 1 {
		t.Errorf("%d frames, cut short %v, among %v; want %d and %v", len(m.Frames()), m.CutShort(), entries, count, cutShort)
	}
}

func TestAFullDiskLeavesTheWholeFrames(t *testing.T) {
	if path := os.Getenv(childPath); path != "" {
		const roomBytes = 1000
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: roomBytes, Max: roomBytes}); err != nil {
			t.Fatal(err)
		}
		w := create(t, path)
		fmt.Println(w.Add(entry(1, true)), w.Add(entry(1, false)))
		fmt.Println(w.Add(entry(100, false)))
		fmt.Println(w.Close())
		w = create(t, path) // this one has no room for a first frame
		_ = w.Add(entry(100, false))
		fmt.Println(w.Close())
		fmt.Println(mapfile.Save(path, entry(100, false)))
		return
	}
	path, _ := saved(t)
	said, _ := child(t, path).CombinedOutput()
	if want := "<nil> <nil>\n" + strings.Repeat("cannot write the map: write "+path+": file too large\n", 4); !strings.HasPrefix(string(said), want) {
		t.Errorf("the child said\n%s", said)
	}
	wantMap(t, path, 2, true)
}

func TestAKillLeavesTheWholeFrames(t *testing.T) {
	if path := os.Getenv(childPath); path != "" {
		w, _ := record(t, path)
		fmt.Println(w.Add(entry(1, true)))
		_, _ = io.Copy(io.Discard, os.Stdin) // waits to be killed
		return
	}
	path, _ := saved(t)
	command := child(t, path)
	_, _ = command.StdinPipe() // Start reports a lack of pipes too
	out, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	said, _ := bufio.NewReader(out).ReadString('\n')
	if _, err := mapfile.Create(path); !strings.Contains(fmt.Sprint(err), "another program is writing") {
		t.Errorf("a second writer gets %v", err)
	}
	_ = command.Process.Kill()
	if err := command.Wait(); said != "<nil>\n" || fmt.Sprint(err) != "signal: killed" {
		t.Fatalf("the child said %q and ended with %v", said, err)
	}
	wantMap(t, path, frames+1, true)
}

func TestLostFramesReplaceNoEarlierMap(t *testing.T) {
	earlier, _ := saved(t)
	for path, want := range map[string]int{earlier: frames, filepath.Join(t.TempDir(), "new.gswam"): 2} {
		w := create(t, path)
		if err := errors.Join(w.Add(entry(1, true)), w.Add(entry(1, true)), w.Close()); err != nil {
			t.Fatal(err)
		}
		wantMap(t, path, want, false)
	}
}

func TestSaveClearsWhatAKilledOneLeft(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "map.gswam")
	if err := errors.Join(os.WriteFile(filepath.Join(folder, ".unfinished-map"), []byte("GSWAM"), 0o600), mapfile.Save(path, entry(1, false))); err != nil {
		t.Fatal(err)
	}
	wantMap(t, path, 1, false)
}
