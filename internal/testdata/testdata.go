// Package testdata finds what some tests need from outside the repository.
//
// A test that lacks it is skipped with the reason, or fails where CI is set.
package testdata

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Shared returns the path of relative within the folder of recordings that may not be redistributed:
// GSWAM_SHARED if set, else "shared" beside the repository.
func Shared(t testing.TB, relative string) string {
	t.Helper()
	folder := os.Getenv("GSWAM_SHARED")
	if folder == "" {
		_, thisFile, _, _ := runtime.Caller(0)
		folder = filepath.Join(filepath.Dir(thisFile), "..", "..", "..", "shared")
	}
	path := filepath.Join(folder, relative)
	if _, err := os.Stat(path); err != nil {
		Missing(t, fmt.Sprintf("needs %s: set GSWAM_SHARED to the folder that holds %s", path, relative))
	}
	return path
}

// Python returns GSWAM_PYTHON, an interpreter with the packages of test/requirements.txt.
func Python(t testing.TB) string {
	t.Helper()
	python := os.Getenv("GSWAM_PYTHON")
	if python == "" {
		Missing(t, "needs Python: set GSWAM_PYTHON to an interpreter with the packages of test/requirements.txt")
	}
	return python
}

// Pulled returns GSWAM_PULLED, a folder that `gswam models pull` has filled, and makes its ONNX Runtime the test's.
func Pulled(t testing.TB) string {
	t.Helper()
	folder := os.Getenv("GSWAM_PULLED")
	if folder == "" {
		Missing(t, "needs ONNX Runtime: set GSWAM_PULLED to a folder that 'gswam models pull --models' has filled")
	}
	t.Setenv("GSWAM_ONNXRUNTIME", filepath.Join(folder, "libonnxruntime.so"))
	return folder
}

// Missing ends a test that lacks something, giving the reason: a skip, or a failure where CI is set.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}
