// Package cudatest gives tests a CUDA device: the machine's GPU when GSWAM_GPU is set, else a stand-in driver.
//
// The stand-in runs the real kernels on the CPU, and fails any that races, leaves
// its bounds, reads unset memory or splits a warp. It says nothing about speed.
package cudatest

import (
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/ebitengine/purego"

	"gswam/core/raster"
	"gswam/core/simd/simdtest"
	"gswam/cuda"
	"gswam/cuda/internal/driver"
	"gswam/internal/testdata"
)

// OnGPU reports whether tests are to use the machine's GPU.
func OnGPU() bool { return os.Getenv("GSWAM_GPU") != "" }

// Device returns the device under test. The test fails if the CPU does any work in its place.
func Device(t testing.TB) *cuda.Device {
	t.Helper()
	library := driver.Library
	if !OnGPU() {
		library = NewStandIn(t).Library
	}
	device, err := cuda.Open(library, slog.New(slog.NewTextHandler(t.Output(), nil)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if n := device.Fallbacks(); n > 0 {
			t.Errorf("the CPU took over from the GPU %d times", n)
		}
	})
	return device
}

// EachRenderer runs test as a subtest with a new renderer on each of the processor's instruction sets, and on CUDA.
func EachRenderer(t *testing.T, test func(*testing.T, raster.Differentiator)) {
	t.Helper()
	simdtest.EachLevel(t, func(t *testing.T) { test(t, new(raster.Renderer)) })
	t.Run("CUDA", func(t *testing.T) { test(t, Device(t).NewRasterizer()) })
}

// Conditions make the stand-in misbehave. The zero value is a sound GPU.
type Conditions struct {
	FreeBytes     int    // if not 0, how much more can be allocated
	FaultAtCall   int    // if not 0, which call from now on is the first of a lost context
	Backwards     bool   // runs blocks and threads from last to first
	NoDevice      bool   // leaves the driver without a GPU
	SkippedKernel string // does nothing when launched
}

// StandIn is the stand-in driver. A process has one, so tests that use it must not run in parallel.
type StandIn struct {
	// Library is the path of its libcuda.so.1.
	Library    string
	BytesInUse func() int
	set        func(freeBytes, faultAtCall int, backwards, noDevice bool, skippedKernel string)
}

// NewStandIn returns the stand-in, sound again when the test ends.
func NewStandIn(t testing.TB) *StandIn {
	t.Helper()
	if OnGPU() {
		t.Skip("needs the stand-in driver: unset GSWAM_GPU")
	}
	if _, err := exec.LookPath("g++"); err != nil {
		testdata.Missing(t, "needs g++, to build the stand-in for NVIDIA's driver")
	}
	s, err := load()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Set(Conditions{}) })
	return s
}

// Set replaces the stand-in's conditions, and mends a lost context.
func (s *StandIn) Set(c Conditions) {
	s.set(c.FreeBytes, c.FaultAtCall, c.Backwards, c.NoDevice, c.SkippedKernel)
}

var load = sync.OnceValues(func() (*StandIn, error) {
	library, err := build()
	if err != nil {
		return nil, err
	}
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	s := &StandIn{Library: library}
	purego.RegisterLibFunc(&s.set, handle, "standInSet")
	purego.RegisterLibFunc(&s.BytesInUse, handle, "standInBytesInUse")
	return s, nil
})

// build compiles the stand-in into the repository's .cache, once for each state of its sources.
func build() (library string, err error) {
	_, thisFile, _, _ := runtime.Caller(0)
	here, hash := filepath.Dir(thisFile), sha256.New()
	for _, folder := range []string{"standin", "../kernels"} {
		sources, _ := filepath.Glob(filepath.Join(here, folder, "*")) // The pattern is sound.
		for _, source := range sources {
			text, err := os.ReadFile(source)
			if err != nil {
				return "", err
			}
			hash.Write(text)
		}
	}
	folder := filepath.Join(here, "..", "..", ".cache", fmt.Sprintf("standin-%s-%.6x", runtime.GOARCH, hash.Sum(nil)))
	library = filepath.Join(folder, driver.Library)
	if _, err := os.Stat(library); err == nil {
		return library, nil
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", err
	}
	// Other packages' tests may be building it too.
	scratch, err := os.MkdirTemp(folder, "")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	if output, err := exec.Command("make", "--silent", "-C", filepath.Join(here, "standin"), "OUT="+scratch).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the stand-in: %w\n%s", err, output)
	}
	return library, os.Rename(filepath.Join(scratch, driver.Library), library)
}
