package folder

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"gswam/internal/textfile"
)

const (
	// defaultPeriod is the time between frames in a folder without times.
	defaultPeriod = 100 * time.Millisecond
	// lastNanos is the end of the 32-bit seconds of a ROS stamp.
	lastNanos = (1<<31)*int64(time.Second) - 1
)

// nanosText matches a date in nanoseconds.
var nanosText = regexp.MustCompile(`^1?\d{18}$`)

// setTimes gives each frame its time: from the file at path if there is one, else from its name, else at 10 Hz.
func setTimes(frames []Frame, path string) error {
	if path == "" {
		for i, f := range frames {
			frames[i].Nanos = int64(f.Number) * int64(defaultPeriod)
			if nanosText.MatchString(stem(f.Path)) {
				frames[i].Nanos, _ = strconv.ParseInt(stem(f.Path), 10, 64)
			}
		}
		return nil
	}
	text, err := textfile.Read(path)
	if err != nil {
		return err
	}
	inOrder, byName, err := parseTimes(text, filepath.Ext(path) == ".csv")
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for i, f := range frames {
		nanos, found := byName[stem(f.Path)]
		if f.Number < len(inOrder) {
			nanos, found = inOrder[f.Number], true
		}
		if !found {
			return fmt.Errorf("%s has no time for %s; complete it, or remove it", path, filepath.Base(f.Path))
		}
		if frames[i].Nanos = nanos; i > 0 && nanos <= frames[i-1].Nanos {
			return fmt.Errorf("%s does not put %s after the image before it; correct it, or remove it", path, filepath.Base(f.Path))
		}
	}
	return nil
}

// parseTimes reads one time a line, or, if named, EuRoC's rows of nanoseconds and file name.
func parseTimes(text string, named bool) (inOrder []int64, byName map[string]int64, err error) {
	byName = map[string]int64{}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(strings.ReplaceAll(line, `"`, ""))
		if strings.Trim(line, ",;") == "" || line[0] == '#' || named && (line[0] < '0' || line[0] > '9') {
			continue
		}
		var nanos int64
		if cells := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(",;\t", r) }); named && len(cells) > 1 {
			nanos, err = strconv.ParseInt(strings.TrimSpace(cells[0]), 10, 64)
			byName[stem(strings.TrimSpace(cells[1]))] = nanos
		} else {
			nanos, err = parseTime(line)
			inOrder = append(inOrder, nanos)
		}
		if err != nil || nanos < 0 || nanos > lastNanos {
			return nil, nil, fmt.Errorf("line %d, %.60q, is not a time; write seconds with a decimal point, whole nanoseconds, or a date as 2011-09-26 13:04:32.345", i+1, line)
		}
	}
	return inOrder, byName, nil
}

func parseTime(text string) (int64, error) {
	if nanosText.MatchString(text) {
		return strconv.ParseInt(text, 10, 64)
	}
	if date, err := time.Parse(time.DateTime, strings.Replace(text, "T", " ", 1)); err == nil {
		return date.UnixNano(), nil
	}
	seconds, err := strconv.ParseFloat(text, 64)
	if exact, inexact := time.ParseDuration(text + "s"); inexact == nil { // a float64 would round a date's nanoseconds
		return int64(exact), err
	}
	if !(seconds >= 0 && seconds < 1<<31) {
		return -1, err
	}
	return int64(seconds*float64(time.Second) + 0.5), err
}
