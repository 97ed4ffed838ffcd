package test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// mayImport lists, for a folder and all below it, which of the project's other folders it may import.
// The deepest entry applies. Folders without one may import anything but cmd.
var mayImport = map[string][]string{
	"core":          {},
	"calib":         {"core", "internal"},
	"cuda":          {"core"},
	"cuda/cudatest": {"cuda", "core", "internal/testdata"},
	"street":        {"core"},
	"msgs":          {},
	"msgs/convert":  {"msgs", "calib", "core"},
	"msgs/pixels":   {"msgs", "core"},
	"bags":          {"msgs", "calib", "core", "internal"},
}

func within(folder, root string) bool { return folder == root || strings.HasPrefix(folder, root+"/") }

func allowed(importer, imported string) bool {
	for folder := importer; folder != "."; folder = path.Dir(folder) {
		if roots, ruled := mayImport[folder]; ruled {
			return within(imported, folder) || slices.ContainsFunc(roots, func(root string) bool { return within(imported, root) })
		}
	}
	return !within(imported, "cmd") || within(importer, "cmd")
}

// TestImportsPointDownwards reads the sources itself, so that files behind build tags are held to the rules too.
// Tests are exempt: they may draw on the generated street and on readers from any layer.
func TestImportsPointDownwards(t *testing.T) {
	imports := 0
	err := fs.WalkDir(os.DirFS(".."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join("..", name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			if imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, "\"`"), "gswam/"); ours {
				imports++
				if !allowed(path.Dir(name), imported) {
					t.Errorf("%s may not import %s", name, imported)
				}
			}
		}
		return nil
	})
	if err != nil || imports == 0 {
		t.Fatalf("found %d imports: %v", imports, err)
	}
}

func TestImportRules(t *testing.T) {
	for edge, want := range map[[2]string]bool{
		{"core/stereo", "core/geom"}:  true,
		{"core/stereo", "msgs"}:       false,
		{"core/stereo", "coreutils"}:  false,
		{"calib", "bags"}:             false,
		{"msgs/cdr", "core/geom"}:     false,
		{"msgs/convert", "core/geom"}: true,
		{"bags/mcap", "msgs/cdr"}:     true,
		{"bags/mcap", "nodes/bus"}:    false,
		{"nodes/world", "bags"}:       true,
		{"nodes/world", "cmd/gswam"}:  false,
	} {
		if got := allowed(edge[0], edge[1]); got != want {
			t.Errorf("%s importing %s: allowed is %v, want %v", edge[0], edge[1], got, want)
		}
	}
}
