package folder

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gswam/bags/record"
)

var (
	formats    = map[string]string{".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg"}
	lastNumber = regexp.MustCompile(`(\d*)\D*$`)
)

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// frames returns each camera's images, numbered and timed.
func (l layout) frames(log *slog.Logger) ([][]Frame, error) {
	all, ownTimes := make([][]Frame, len(l.cameras)), make([]bool, len(l.cameras))
	for side := range l.cameras {
		var err error
		if all[side], err = l.list(side); err != nil {
			return nil, err
		}
		if ownTimes[side], err = l.setTimes(all[side], cmp.Or(l.times[side], l.times[0]), log); err != nil {
			return nil, err
		}
		log = slog.New(slog.DiscardHandler) // the right camera would say the same again
	}
	if len(all) == 1 || l.numbered {
		return all, nil
	}
	left, right := all[0], all[1]
	if !ownTimes[1] {
		return all, checkSameNames(left, right) // times go by position, so a missing image would shift the rest
	}
	for i := range right { // a right image takes the number of the left one nearest in time
		right[i].Number, _ = slices.BinarySearchFunc(left[:len(left)-1], right[i].Nanos, func(f Frame, nanos int64) int {
			return cmp.Compare(f.Nanos+(left[f.Number+1].Nanos-f.Nanos)/2, nanos)
		})
	}
	return all, nil
}

// checkSameNames refuses cameras whose images, paired in order, would not belong together.
func checkSameNames(left, right []Frame) error {
	digits := func(f Frame) string { return lastNumber.FindStringSubmatch(stem(f.Path))[1] }
	if len(left) == len(right) && digits(left[0]) != digits(right[0]) {
		return nil // each camera counts in its own way
	}
	for i := range max(len(left), len(right)) {
		lone := left[min(i, len(left)-1)]
		if i >= len(left) || i < len(right) && record.CompareNames(digits(right[i]), digits(lone)) < 0 {
			lone = right[i]
		} else if i < len(right) && digits(right[i]) == digits(lone) {
			continue
		}
		return fmt.Errorf("the other camera's image for %s is missing; restore it, remove this one, or use --mono", lone.Path)
	}
	return nil
}

// checkPairs refuses a numbered frame that only one camera has.
func (l layout) checkPairs(cameras [][]Frame) error {
	if !l.numbered || len(cameras) == 1 {
		return nil
	}
	for side, frames := range cameras {
		for _, f := range frames {
			if _, found := slices.BinarySearchFunc(cameras[1-side], f, func(a, b Frame) int { return a.Number - b.Number }); !found {
				missing := filepath.Join(l.cameras[1-side], filepath.Base(f.Path))
				return fmt.Errorf("the image %s is missing; restore it, or leave it out with --frames", missing)
			}
		}
	}
	return nil
}

// list returns one camera's images, in order and numbered.
func (l layout) list(side int) ([]Frame, error) {
	folder := l.cameras[side]
	if _, err := os.ReadDir(folder); err != nil {
		return nil, err
	}
	var frames []Frame
	for _, name := range imageNames(folder) {
		if l.sides != nil && !l.sides[side].MatchString(name) {
			continue
		}
		f := Frame{Path: filepath.Join(folder, name), Number: len(frames)}
		if l.numbered {
			number, err := strconv.ParseUint(stem(name), 10, 31)
			if err != nil {
				return nil, fmt.Errorf("%s is not named by its frame number; move it out of the folder", f.Path)
			}
			f.Number = int(number)
		}
		if last := len(frames) - 1; last >= 0 && (stem(frames[last].Path) == stem(name) || frames[last].Number == f.Number) {
			return nil, fmt.Errorf("%s and %s are the same frame; remove one", frames[last].Path, name)
		}
		frames = append(frames, f)
	}
	if len(frames) > 0 {
		return frames, nil
	}
	if inside := subfolders(folder); len(inside) > 0 {
		return nil, fmt.Errorf("%s holds no bag and no PNG or JPEG images; name the recording itself, such as %s", folder, filepath.Join(folder, inside[0]))
	}
	return nil, fmt.Errorf("%s holds no bag and no PNG or JPEG images; name a folder that does", folder)
}
