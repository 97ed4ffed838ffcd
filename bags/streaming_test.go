package bags

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"gswam/bags/mcap"
	"gswam/msgs"
)

// imageBag writes an uncompressed bag of count images of the given size.
func imageBag(t testing.TB, count, imageBytes int) string {
	path := filepath.Join(t.TempDir(), "images.mcap")
	bag, image := must(mcap.Create(path))(t), &msgs.Image{Data: make([]byte, imageBytes)}
	for i := range count {
		check(t, bag.Write("/image", int64(i)*1e8, image))
	}
	check(t, bag.Close())
	return path
}

func TestMemoryDoesNotGrowWithTheBag(t *testing.T) {
	peak := func(count int) (most uint64) {
		recording := must(Open(imageBag(t, count, 256<<10), Options{}))(t)
		defer recording.Close()
		for r, err := range recording.Records(recording.Topics...) {
			if check(t, err); r.TimeNanos%1e9 == 0 {
				var stats runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&stats)
				most = max(most, stats.HeapAlloc)
			}
		}
		return most
	}
	if small, large := peak(30), peak(300); large > small+1<<20 {
		t.Errorf("a bag of 8 MB kept %d bytes alive, and one of 80 MB %d", small, large)
	}
}

// BenchmarkReadMCAP opens a bag of raw KITTI-sized images, checks its CRCs and decodes each message.
func BenchmarkReadMCAP(b *testing.B) {
	path := imageBag(b, 200, 1242*375*3)
	b.SetBytes(must(os.Stat(path))(b).Size())
	for b.Loop() {
		recording := must(Open(path, Options{}))(b)
		for r, err := range recording.Records(recording.Topics...) {
			check(b, err)
			must(Decode(r))(b)
		}
		check(b, recording.Close())
	}
}
