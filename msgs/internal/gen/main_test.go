package main

import (
	"bytes"
	"io/fs"
	"os"
	"testing"
)

func TestCommittedOutputIsCurrent(t *testing.T) {
	root := os.DirFS("../..")
	want, err := generate(root)
	if err != nil {
		t.Fatal(err)
	}
	committed, _ := fs.Glob(root, "*"+generatedSuffix)
	if len(committed) != len(want) {
		t.Errorf("%d generated files are committed, want %d", len(committed), len(want))
	}
	for name, source := range want {
		if got, _ := fs.ReadFile(root, name); !bytes.Equal(got, source) {
			t.Errorf("%s is stale; run go generate ./msgs", name)
		}
	}
}
