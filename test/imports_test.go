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
	"core":             {"internal"},
	"core/actor":       {"core/geom"},
	"core/geom":        {},
	"core/img":         {"core/simd", "internal"},
	"core/simd":        {},
	"core/nn":          {"core/simd"},
	"core/splat":       {"core/geom", "core/simd"},
	"core/raster":      {"core/geom", "core/img", "core/simd", "core/splat", "internal"},
	"core/fault":       {},
	"core/perception":  {"core/actor", "core/fault", "core/geom", "core/img", "core/simd", "internal"},
	"core/policy":      {"core/actor", "core/geom", "core/nn"},
	"core/world":       {"core/actor", "core/geom", "core/img", "core/nn", "core/raster", "core/simd", "core/splat", "internal"},
	"internal":         {},
	"internal/doctor":  {"core", "cuda"},
	"internal/fastpng": {"core/img", "internal"},
	"calib":            {"core", "internal"},
	"cuda":             {"core", "internal"},
	"models":           {"core", "internal"},
	"msgs":             {},
	"msgs/convert":     {"msgs", "calib", "core"},
	"msgs/pixels":      {"msgs", "core", "internal"},
	"msgs/tf":          {"msgs", "calib", "core"},
	"bags":             {"msgs", "calib", "core", "internal"},
	"nodes":            {"msgs", "calib", "core", "cuda", "models", "internal"},
	"offline/street":   {"core", "internal"},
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
		{"core", "core/perception"}:                        true,
		{"core", "msgs"}:                                   false,
		{"core/perception/stereo", "core/geom"}:            true,
		{"core/perception/stereo", "core/geometry"}:        false,
		{"core/perception", "core/world/scene"}:            false,
		{"core/policy", "core/perception/stereo"}:          false,
		{"core/world/occupancy", "core/perception/ground"}: false,
		{"core/world/scene", "models/weights"}:             false,
		{"internal/parallel", "core/img"}:                  false,
		{"calib", "bags"}:                                  false,
		{"msgs/convert", "core/geom"}:                      true,
		{"bags/mcap", "nodes/bus"}:                         false,
		{"nodes/world", "offline/replay"}:                  false,
		{"offline/replay", "nodes/world"}:                  true,
		{"offline/replay", "cmd/gswam"}:                    false,
	} {
		if got := allowed(edge[0], edge[1]); got != want {
			t.Errorf("%s importing %s: allowed is %v, want %v", edge[0], edge[1], got, want)
		}
	}
}
