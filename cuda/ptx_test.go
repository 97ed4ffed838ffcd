package cuda_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"gswam/cuda/cudatest"
	"gswam/cuda/internal/abi"
)

func TestPTXIsThatOfTheSources(t *testing.T) {
	if cudatest.OnGPU() {
		t.Skip("needs the sources, which a bundle does not have")
	}
	paths, _ := filepath.Glob("kernels/*")
	files, hash := map[string][]byte{}, sha256.New()
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if files[filepath.Base(path)] = text; filepath.Ext(path) != ".ptx" {
			hash.Write(text)
		}
	}
	if !bytes.Equal(files["layout.h"], abi.Header()) {
		t.Error("a type or constant that the kernels share has changed: run `make ptx`")
	}
	if !bytes.HasPrefix(files["kernels.ptx"], fmt.Appendf(nil, "// Sources: %x\n", hash.Sum(nil))) {
		t.Error("the kernels have changed: run `make ptx`")
	}
}
