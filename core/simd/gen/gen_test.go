package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gswam/internal/testdata"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// committed returns the paths of the generated files in the tree that match pattern.
func committed(pattern string) (paths []string) {
	for folder := must(filepath.Abs("../..")); len(must(filepath.Glob(folder))) > 0; folder += "/*" {
		paths = append(paths, must(filepath.Glob(filepath.Join(folder, pattern)))...)
	}
	return paths
}

func TestCommittedOutputIsCurrent(t *testing.T) {
	files, err := generate("gswam/core/...")
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		if got, _ := os.ReadFile(path); !bytes.Equal(got, want) {
			t.Errorf("%s is out of date: run go generate ./core/simd", path)
		}
	}
	for _, path := range committed("simd_*") {
		if files[path] == nil && bytes.HasPrefix(must(os.ReadFile(path)), []byte(header)) {
			t.Errorf("%s has no kernels left: delete it", path)
		}
	}
}

func TestSamplesUseEveryOperation(t *testing.T) {
	byPackage, functions, err := load("../internal/samples")
	if err != nil {
		t.Fatal(err)
	}
	for _, target := range []*target{avx512, avx2, neon} {
		used := map[string]bool{"enter": true, "leave": true} // these frame the allocated code
		for _, kernel := range byPackage[0] {
			p, _, err := compile(kernel, functions, target)
			if err != nil {
				t.Fatal(err)
			}
			code, _ := p.allocate()
			for _, in := range code {
				used[in.op] = true
			}
		}
		for op := range target.templates {
			if !used[op] {
				t.Errorf("no sample uses %s on %s", op, target.level)
			}
		}
	}
}

func TestRefusalsNameTheLineAndTheCause(t *testing.T) {
	byPackage, functions, err := load("./testdata/refused")
	if err != nil {
		t.Fatal(err)
	}
	path := must(filepath.Abs("testdata/refused/refused.go"))
	lines := strings.Split(string(must(os.ReadFile(path))), "\n")
	for _, kernel := range byPackage[0] {
		line := kernel.pkg.Fset.Position(kernel.Pos()).Line
		for !strings.Contains(lines[line-1], "// want ") {
			line++
		}
		_, cause, _ := strings.Cut(lines[line-1], "// want ")
		_, _, err := compile(kernel, functions, neon)
		if got := fmt.Sprint(err); !strings.HasPrefix(got, fmt.Sprintf("%s:%d:", path, line)) || !strings.Contains(got, cause) {
			t.Errorf("%s: got %q, want line %d and %q", kernel.Name, got, line, cause)
		}
	}
}

func TestEncodedWordsAreWhatGNUAssemblesFromTheirComments(t *testing.T) {
	if _, err := exec.LookPath("aarch64-linux-gnu-as"); err != nil {
		testdata.Missing(t, "needs Debian's binutils-aarch64-linux-gnu")
	}
	var words [][]string
	var source strings.Builder
	encoding := regexp.MustCompile(`WORD \$(\w+) // (.*)`)
	for _, path := range committed("simd_arm64.s") {
		for _, word := range encoding.FindAllStringSubmatch(string(must(os.ReadFile(path))), -1) {
			words = append(words, word)
			fmt.Fprintln(&source, word[2])
		}
	}
	assemble := exec.Command("sh", "-c", "aarch64-linux-gnu-as -o code && aarch64-linux-gnu-objcopy -O binary code")
	assemble.Dir, assemble.Stdin = t.TempDir(), strings.NewReader(source.String())
	if output, err := assemble.CombinedOutput(); err != nil || len(words) == 0 {
		t.Fatalf("assembling %d words: %v\n%s", len(words), err, output)
	}
	code := must(os.ReadFile(filepath.Join(assemble.Dir, "code")))
	for i, word := range words {
		if want := fmt.Sprintf("%#08x", binary.LittleEndian.Uint32(code[4*i:])); word[1] != want {
			t.Fatalf("%s is encoded as %s, want %s", word[2], word[1], want)
		}
	}
}
