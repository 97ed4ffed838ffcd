package folder

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gswam/bags/record"
)

// layout holds the paths of a folder's images, times and calibration.
type layout struct {
	format       string
	cameras      []string         // the folder of each camera's images: left, then right or depth
	sides        []*regexp.Regexp // where they share a folder, what each one's names match
	depth        bool             // the second camera gives depth
	depthUnitM   float64          // where the layout says that is not a millimetre
	root         string
	times        []string // each camera's file of times, or ""
	calibrations []string // where the calibration may be, the usual place first
	numbered     bool     // a file's name is its frame number
	grey         bool     // KITTI's cameras 0 and 1
}

// cameraFolders are the usual names of a left and a right camera's folders, best first.
var cameraFolders = []struct {
	left, right string
	kitti, grey bool
}{
	{"image_02", "image_03", true, false}, {"image_2", "image_3", true, false},
	{"image_00", "image_01", true, true}, {"image_0", "image_1", true, true},
	{"mav0/cam0", "mav0/cam1", false, false}, {"cam0", "cam1", false, false},
}

var (
	// sideWords match a name that says left or right, as a word or as a lone letter, and capture that.
	sideWords    = []*regexp.Regexp{regexp.MustCompile(`(?i)(left)|(?:^|[^a-z])(l)(?:[^a-z]|$)`), regexp.MustCompile(`(?i)(right)|(?:^|[^a-z])(r)(?:[^a-z]|$)`)}
	colourFolder = regexp.MustCompile(`(?i)^(rgb|colou?r|images?|imgs?|(rgb|colou?r)_images?)$`)
	leftFolder   = regexp.MustCompile(`(?i)^left$`)
	notPictures  = regexp.MustCompile(`(?i)depth|disp|mask|seg|flow`)
	depthFolder  = regexp.MustCompile(`(?i)^(aligned_|registered_)?depths?(_images?|_to_color|_registered)?$`)
)

// withoutSide returns a name in lower case without the word for a side, or false if it has none.
func withoutSide(name string, side int) (string, bool) {
	at := sideWords[side].FindStringSubmatchIndex(name)
	if at == nil {
		return "", false
	}
	from, to := max(at[2], at[4]), max(at[3], at[5])
	return strings.ToLower(name[:from] + name[to:]), true
}

// findSides returns the first two names that differ only in saying left and right.
func findSides(names []string) (left, right string, found bool) {
	rights := map[string]string{}
	for _, name := range names {
		if rest, is := withoutSide(name, 1); is {
			rights[rest] = name
		}
	}
	for _, name := range names {
		if rest, is := withoutSide(name, 0); is && rights[rest] != "" {
			return name, rights[rest], true
		}
	}
	return "", "", false
}

// findPlainCameras finds the cameras of a folder that is in no data set's layout.
func (l *layout) findPlainCameras() {
	folders := subfolders(l.root)
	match := func(pattern *regexp.Regexp) []string {
		return under(l.root, slices.DeleteFunc(slices.Clone(folders), func(name string) bool { return !pattern.MatchString(name) })...)
	}
	if left, right, found := findSides(slices.DeleteFunc(slices.Clone(folders), notPictures.MatchString)); found {
		l.cameras = under(l.root, left, right)
		return
	}
	if own := slices.Concat(match(leftFolder), match(colourFolder)); len(own) > 0 && (len(imageNames(l.root)) == 0 || len(match(leftFolder)) > 0) {
		l.cameras = own[:1]
	}
	if _, _, found := findSides(imageNames(l.cameras[0])); found {
		l.cameras, l.sides = []string{l.cameras[0], l.cameras[0]}, sideWords
	} else if depth := match(depthFolder); len(depth) > 0 {
		l.cameras, l.depth = append(l.cameras, depth[0]), true
	}
}

// imageNames returns those of the images in a folder, in order.
func imageNames(folder string) (names []string) {
	entries, _ := os.ReadDir(folder) // an unreadable folder is reported where its images are listed
	for _, entry := range entries {
		if name := entry.Name(); formats[strings.ToLower(filepath.Ext(name))] != "" && !strings.HasPrefix(name, ".") {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, record.CompareNames)
	return names
}

func firstExisting(paths ...string) string {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

func under(root string, names ...string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(root, name)
	}
	return paths
}

func subfolders(root string) (names []string) {
	entries, _ := os.ReadDir(root) // an unreadable folder is reported where its images are listed
	for _, entry := range entries {
		if entry.Type().IsRegular() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if about, err := os.Stat(filepath.Join(root, entry.Name())); err == nil && about.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

func findLayout(root, sequence string) (layout, error) {
	l := layout{
		format: "image folder", root: root, cameras: []string{root},
		calibrations: under(root, "left.yaml", "camera.yaml", "calib.yaml", "camchain.yaml", "calib.txt", "ost.yaml", "ost.txt"),
	}
	for _, names := range cameraFolders {
		if firstExisting(filepath.Join(root, names.left)) != "" {
			l.cameras, l.numbered, l.grey = under(root, names.left, names.right), names.kitti, names.grey
			break
		}
	}
	if len(l.cameras) == 1 {
		l.findPlainCameras()
	}
	left, inside := l.cameras[0], ""
	sequences := slices.DeleteFunc(subfolders(left), func(name string) bool { return strings.Trim(name, "0123456789") != "" })
	hasData := firstExisting(filepath.Join(left, "data")) != ""
	switch {
	case l.numbered && len(sequences) > 0:
		var err error
		if inside, err = chooseSequence(sequences, sequence); err != nil {
			return l, fmt.Errorf("%s %w", root, err)
		}
		l.format, l.calibrations = "KITTI tracking sequence "+inside, under(root, "calib/"+inside+".txt")
	case sequence != "":
		return l, fmt.Errorf("%s is not a KITTI tracking folder; name the one that holds image_02/%s, or leave out --sequence", root, sequence)
	case l.numbered && hasData:
		l.format, inside = "KITTI raw drive", "data"
		// The second is the parent of a link's target; Join would clean it into the first.
		l.calibrations = append(under(root, "../calib_cam_to_cam.txt", "calib_cam_to_cam.txt"), root+"/../calib_cam_to_cam.txt")
	case l.numbered:
		l.format, l.calibrations = "KITTI odometry sequence", under(root, "calib.txt")
	case hasData:
		l.format, inside, l.calibrations = "EuRoC folder", "data", append(under(left, "sensor.yaml"), l.calibrations...)
	case firstExisting(filepath.Join(root, tumLists[0])) != "":
		l.format, l.depthUnitM = "TUM RGB-D folder", tumUnitM
	}
	for i, camera := range l.cameras {
		own := under(camera, "timestamps.txt", "data.csv")
		if l.depthUnitM == tumUnitM {
			own = append(own, filepath.Join(root, tumLists[i]))
		}
		l.times = append(l.times, firstExisting(append(own, under(root, "times.txt", "timestamps.txt")...)...))
		l.cameras[i] = filepath.Join(camera, inside)
	}
	if len(l.cameras) == 2 && firstExisting(l.cameras[1]) == "" {
		l.cameras = l.cameras[:1]
	}
	return l, nil
}

func chooseSequence(names []string, wanted string) (string, error) {
	if wanted == "" && len(names) == 1 {
		return names[0], nil
	}
	number, err := strconv.Atoi(wanted)
	for _, name := range names {
		if n, _ := strconv.Atoi(name); err == nil && n == number {
			return name, nil
		}
	}
	if wanted == "" {
		return "", fmt.Errorf("holds the sequences %s; choose one with --sequence", strings.Join(names, ", "))
	}
	return "", fmt.Errorf("has no sequence %s; give --sequence one of %s", wanted, strings.Join(names, ", "))
}
