package folder

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"gswam/internal/textfile"
)

// defaultPeriod is the time between frame numbers in KITTI's layouts, and in a folder that tells nothing better.
const defaultPeriod = 100 * time.Millisecond

// setTimes gives each frame its time: from the file at path if there is one, else from its name.
// ownTimes says that each image carries its own, so that a missing one shifts no other.
func (l layout) setTimes(frames []Frame, path string, log *slog.Logger) (ownTimes bool, err error) {
	switch {
	case path == "" && l.numbered:
		for i, f := range frames {
			frames[i].Nanos = int64(f.Number) * int64(defaultPeriod)
		}
		return false, nil
	case path == "":
		return timeByNames(frames, log), nil
	}
	text, err := textfile.Read(path)
	if err != nil {
		return false, err
	}
	ownTimes = filepath.Ext(path) == ".csv"
	file, err := parseTimes(text, ownTimes, "")
	if slices.Contains(tumLists, filepath.Base(path)) {
		file, err = parseList(text)
		ownTimes = true
	}
	if err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	if file.doubt != "" {
		log.Warn(file.doubt+"; if that is wrong, "+nameTheUnit, "file", path)
	}
	lines := l.matchLines(frames, len(file.inOrder), log.With("file", path))
	for i, f := range frames {
		nanos, found := file.byName[stem(f.Path)]
		switch {
		case found:
		case len(file.byName) > 0:
			return false, fmt.Errorf("%s has no time for %s; complete it, or remove it", path, filepath.Base(f.Path))
		case lines == nil:
			return false, fmt.Errorf("%s has %d times for %d images, whose names do not say which belongs to which; give each image one line", path, len(file.inOrder), len(frames))
		case lines[i] >= len(file.inOrder):
			return false, fmt.Errorf("%s has %d times for %d images, and no time for %s; give each image one line", path, len(file.inOrder), len(frames), filepath.Base(f.Path))
		default:
			nanos = file.inOrder[lines[i]]
		}
		frames[i].Nanos = nanos
		if i > 0 && nanos <= frames[i-1].Nanos {
			return false, fmt.Errorf("%s does not put %s after the image before it; correct it, or remove it", path, filepath.Base(f.Path))
		}
	}
	return ownTimes, nil
}

// matchLines returns which of count times belongs to each frame: in order if there is one each, else by frame number. It is nil without numbers.
func (l layout) matchLines(frames []Frame, count int, log *slog.Logger) []int {
	lines := make([]int, len(frames))
	for i, f := range frames {
		lines[i] = f.Number
		if count == len(frames) {
			lines[i] = i
		}
	}
	if count == len(frames) || l.numbered {
		return lines
	}
	lines = frameNumbers(numbersInNames(frames))
	if lines == nil {
		return nil
	}
	first := 0
	if lines[0] > 0 && lines[len(lines)-1] == count {
		first = 1
	}
	for i := range lines {
		lines[i] -= first
	}
	if lines[len(lines)-1] < count {
		log.Warn(fmt.Sprintf("there are %d times for %d images; matching them by the numbers in the images' names, the first time being that of number %d", count, len(frames), first))
	}
	return lines
}
