package eval

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"gswam/offline/replay"
	"gswam/offline/report"
)

func TestFolderNames(t *testing.T) {
	got, err := folderNames([]Recording{
		{Path: "/a/monday.mcap"}, {Path: "/a/x/bag/"}, {Path: "/a/y/bag"}, {Path: "/a/run.bag"}, {Path: "/a/run.mcap"},
		{Path: "/k/training", Sequence: "0001"}, {Path: "/k/training", Sequence: "0010"}, {Path: "/a/...mcap"}, {Path: "/a/.hidden"},
		{Path: "/a/index.html.mcap"},
	})
	want := []string{"monday", "x_bag", "y_bag", "run.bag", "run.mcap", "training-0001", "training-0010", "...mcap", ".hidden", "index.html.mcap"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := folderNames([]Recording{{Path: "/a/b"}, {Path: "/a/./b/"}}); err == nil || !strings.Contains(err.Error(), "twice") {
		t.Errorf("a recording listed twice gives %v", err)
	}
}

func TestListsAsPeopleSaveThem(t *testing.T) {
	path := writeFile(t, filepath.Join(t.TempDir(), "list.txt"), "\ufeff# week 12\r\n a.mcap \r\n\r\n\"b, \"\"c\"\".mcap\"\r\nday two/#3")
	if got, err := ReadList(path); err != nil || !slices.Equal(got, []string{"a.mcap", `b, "c".mcap`, "day two/#3"}) {
		t.Errorf("got %q, %v", got, err)
	}
	for text, want := range map[string]string{"\n# nothing\n": "lists no recording", "\x89MCAP\x00": "is not text"} {
		if _, err := ReadList(writeFile(t, path, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

// fakeBatch scores each recording by its name's length. That called bad does not open, and that called torn fails midway.
type fakeBatch struct {
	*Batch
	fingerprint string
	mutex       sync.Mutex
	evaluated   []string
}

func newFakeBatch(t *testing.T, out replay.Folder, paths ...string) *fakeBatch {
	t.Helper()
	f, recordings := &fakeBatch{fingerprint: "first"}, []Recording{}
	for _, path := range paths {
		recordings = append(recordings, Recording{Path: path})
	}
	var err error
	f.Batch, err = NewBatch(recordings, out, io.Discard, func(r Recording, folder replay.Folder, use func(Job) error) error {
		if r.Path == "bad" {
			return errors.New("=no camera, here")
		}
		return folder.WhileLocked(func() error {
			return use(Job{Job: replay.Job{Out: folder, Input: replay.Input{Name: r.Path}}, Fingerprint: f.fingerprint})
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	f.evaluate = func(_ context.Context, job Job) (*report.Summary, error) {
		f.mutex.Lock()
		defer f.mutex.Unlock()
		name := job.Input.Name
		if f.evaluated = append(f.evaluated, name); name == "torn" {
			return nil, errors.New("torn at frame 3")
		}
		result := Result{Input: name, Complete: true, Frames: 5, Scores: Scores{"given": {psnrKey: float64(len(name))}}, Fingerprint: job.Fingerprint}
		return nil, writeJSON(job.Out.Path(replay.MetricsFile), result)
	}
	return f
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want %q", err, want)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestBatchGoesOnPastAFailure(t *testing.T) {
	out := replay.Folder(t.TempDir())
	_, err := newFakeBatch(t, out, "=1+1", "bad", "xy").EvaluateAll(t.Context())
	expectError(t, err, "1 of 3 recordings failed")
	const want = "name,input,complete,error,frames,given psnr\n'=1+1,'=1+1,true,,5,4\nbad,bad,false,\"'=no camera, here\",0,\n" +
		"xy,xy,true,,5,2\nmean/all,,false,,10,3\n"
	if got := readFile(t, out.Path(replay.SummaryCSVFile)); got != want {
		t.Errorf("summary.csv is\n%s", got)
	}
}

func TestInterruptedBatchStopsAndNamesTheRest(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	b := newFakeBatch(t, replay.Folder(t.TempDir()), "a", "b", "c")
	evaluate := b.evaluate
	b.evaluate = func(ctx context.Context, job Job) (*report.Summary, error) {
		if job.Input.Name == "b" {
			cancel()
			return nil, replay.ErrInterrupted
		}
		return evaluate(ctx, job)
	}
	summary, err := b.EvaluateAll(ctx)
	if len(b.evaluated) != 1 || !errors.Is(err, replay.ErrInterrupted) || strings.Count(summary.Table().String(), unfinished) != 2 {
		t.Errorf("evaluated %v, error %v:\n%v", b.evaluated, err, summary.Table())
	}
}

func TestSharesAreDisjointCompleteAndBalanced(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sizes := rapid.SliceOfN(rapid.Int64Range(1, 1000), 1, 40).Draw(t, "sizes")
		count := rapid.IntRange(1, 50).Draw(t, "count")
		names := make([]string, len(sizes))
		for i := range names {
			names[i] = strconv.Itoa(i)
		}
		backSizes, backNames := slices.Clone(sizes), slices.Clone(names)
		slices.Reverse(backSizes)
		slices.Reverse(backNames)
		taken, totals := make([]int, len(sizes)), make([]int64, count)
		for index := range count {
			share, back := Shard{index, count}.of(sizes, names), Shard{index, count}.of(backSizes, backNames)
			for at, i := range share {
				taken[i], totals[index] = taken[i]+1, totals[index]+sizes[i]
				if names[i] != backNames[back[at]] {
					t.Fatal("the division depends on the list's order")
				}
			}
		}
		if slices.Min(taken) != 1 || slices.Max(taken) != 1 || slices.Max(totals)-slices.Min(totals) > slices.Max(sizes) {
			t.Fatalf("taken %v times, in shares of %v", taken, totals)
		}
	})
}

func TestARecordingsSizeIsThatOfItsOwnFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, bytes := range map[string]int{"one.mcap": 7, "split/a.db3": 10, "split/b.db3": 20, "split/out/x": 500, "kitti/image_02/0001/0.png": 3, "kitti/image_02/0002/0.png": 4} {
		writeFile(t, path, strings.Repeat("x", bytes))
	}
	b := Batch{out: "split/out", recordings: []Recording{{Path: "one.mcap"}, {Path: "split"}, {Path: "kitti", Sequence: "2"}, {Path: "gone"}}}
	if got := b.sizes(); !slices.Equal(got, []int64{7, 30, 4, 0}) {
		t.Errorf("got %v", got)
	}
}

func TestAMostlyInvalidRecordingFailsAgainWithoutTheWork(t *testing.T) {
	out := replay.Folder(t.TempDir())
	b := newFakeBatch(t, out, "a", "fog")
	writeFile(t, out.Path("fog/metrics.json"), `{"complete": true, "fingerprint": "first", "integrity": {"valid_frames": 1, "invalid_frames": 9}, "scores": {"given": {"psnr": 5}}}`)
	summary, err := b.EvaluateAll(t.Context())
	expectError(t, err, "1 of 2 recordings failed")
	if fog := summary.Recordings[1]; len(b.evaluated) != 1 || !strings.HasPrefix(fog.Error, "9 of 10 frames are invalid") || summary.Mean["given"][psnrKey] != 1 {
		t.Errorf("evaluated %v; %+v; the mean is %v", b.evaluated, fog, summary.Mean)
	}
}

func TestShardFlag(t *testing.T) {
	var shard Shard
	if err := shard.Set("3/8"); err != nil || shard != (Shard{3, 8}) {
		t.Errorf("got %v, %v", shard, err)
	}
	for _, text := range []string{"8/8", "3", "-1/8", "0/0", "/", "1/2/3"} {
		expectError(t, shard.Set(text), "from 0 to N-1")
	}
}

func TestOverlappingShardsMergeIntoOneMachinesResult(t *testing.T) {
	paths := []string{"a", "bad", "bb", "torn", "ccc", "dddd", "e"}
	alone, shared := replay.Folder(filepath.Join(t.TempDir(), "out")), replay.Folder(filepath.Join(t.TempDir(), "out"))
	_, err := newFakeBatch(t, alone, paths...).EvaluateAll(t.Context())
	expectError(t, err, "2 of 7 recordings failed")

	b := newFakeBatch(t, shared, paths...)
	_ = b.EvaluateShard(t.Context(), Shard{0, 3})
	_, err = b.Merge(t.Context())
	expectError(t, err, "3 of 7 recordings are unfinished")

	var running sync.WaitGroup
	for _, shard := range []Shard{{0, 3}, {1, 3}, {1, 3}, {2, 3}, {1, 2}, {8, 9}} {
		running.Go(func() { _ = b.EvaluateShard(t.Context(), shard) })
	}
	running.Wait()
	_, err = b.Merge(t.Context())
	expectError(t, err, "2 of 7 recordings failed")
	succeeded := slices.Sorted(slices.Values(slices.DeleteFunc(b.evaluated, func(name string) bool { return name == "torn" })))
	if want := []string{"a", "bb", "ccc", "dddd", "e"}; !slices.Equal(succeeded, want) {
		t.Errorf("evaluated %v, want each of %v once", succeeded, want)
	}
	for _, name := range []string{replay.SummaryJSONFile, replay.SummaryCSVFile, IndexFile} {
		if got, want := readFile(t, shared.Path(name)), readFile(t, alone.Path(name)); got != want {
			t.Errorf("the merged %s is\n%s\nand one machine's is\n%s", name, got, want)
		}
	}

	b.fingerprint = "other flags"
	_, err = b.Merge(t.Context())
	expectError(t, err, "the earlier results are kept")
}

func TestAShardWaitsForARecordingThatAnotherHolds(t *testing.T) {
	out := replay.Folder(t.TempDir())
	b := newFakeBatch(t, out, "a", "b")
	if err := makeClaimFolder(out); err != nil {
		t.Fatal(err)
	}
	held, err := tryClaim(out, "a")
	if err != nil {
		t.Fatal(err)
	}
	evaluate := b.evaluate
	b.evaluate = func(ctx context.Context, job Job) (*report.Summary, error) {
		held.release() // as when its process is killed
		return evaluate(ctx, job)
	}
	if err := b.EvaluateShard(t.Context(), Shard{0, 1}); err != nil || !slices.Equal(b.evaluated, []string{"b", "a"}) {
		t.Errorf("evaluated %v, error %v", b.evaluated, err)
	}
}

func TestABatchLeavesSomeoneElsesIndexAlone(t *testing.T) {
	out := replay.Folder(t.TempDir())
	path := writeFile(t, out.Path(IndexFile), "<h1>Our fleet</h1>")
	b := newFakeBatch(t, out, "a", "b")
	_, err := b.EvaluateAll(t.Context())
	if expectError(t, err, "is in the way"); len(b.evaluated) > 0 || readFile(t, path) != "<h1>Our fleet</h1>" {
		t.Errorf("evaluated %v", b.evaluated)
	}
}
