package eval

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gswam/internal/textfile"
	"gswam/offline/replay"
)

// Recording is one of a batch.
type Recording struct {
	Path string
	// Sequence chooses within a KITTI tracking folder, or is empty.
	Sequence string
}

// ReadList returns the paths in a file that has one on each line. Empty lines and those that start with # are left out.
func ReadList(path string) (paths []string, err error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the list of recordings: %w", err)
	}
	if strings.ContainsRune(text, 0) {
		return nil, fmt.Errorf("%s is not text; --list takes a file with one recording's path on each line", path)
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if len(line) > 1 && line[0] == '"' && line[len(line)-1] == '"' { // as a spreadsheet saves it
			line = strings.ReplaceAll(line[1:len(line)-1], `""`, `"`)
		}
		if line != "" && line[0] != '#' {
			paths = append(paths, line)
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s lists no recording; write one path on each line", path)
	}
	return paths, nil
}

// folderNames names each recording by its file, with as much more of its path as tells it from the others.
func folderNames(recordings []Recording) ([]string, error) {
	candidates := make([][]string, len(recordings))
	uses := map[string]int{}
	for i, recording := range recordings {
		path, err := filepath.Abs(recording.Path)
		if err != nil {
			return nil, err
		}
		parts := strings.Split(path, string(filepath.Separator))
		file := parts[len(parts)-1]
		names := []string{strings.TrimSuffix(file, filepath.Ext(file))}
		for from := range slices.Backward(parts) {
			names = append(names, strings.Join(parts[from:], "_"))
		}
		for _, name := range slices.Compact(names) {
			if recording.Sequence != "" {
				name += "-" + recording.Sequence
			}
			if filepath.IsLocal(name) && name == filepath.Base(name) && name != "." && !isReserved(name) {
				candidates[i] = append(candidates[i], name)
				uses[name]++
			}
		}
	}
	names := make([]string, len(recordings))
	for i := range names {
		unique := slices.IndexFunc(candidates[i], func(name string) bool { return uses[name] == 1 })
		if unique < 0 {
			return nil, fmt.Errorf("%s %s is listed twice; give each recording once", recordings[i].Path, recordings[i].Sequence)
		}
		names[i] = candidates[i][unique]
	}
	return names, nil
}

// isReserved reports whether a batch needs the name for a file of its own.
func isReserved(name string) bool {
	return strings.HasPrefix(name, ".gswam") || slices.Contains([]string{IndexFile, replay.SummaryCSVFile, replay.SummaryJSONFile}, name)
}
