package folder

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gswam/calib"
	"gswam/core/geom"
	"gswam/msgs"
	"gswam/msgs/pixels"
)

// tumUnitM is that of the depth images in TUM RGB-D's layout.
const tumUnitM = 1.0 / 5000

// tumLists are the files that time the colour and the depth images of that layout.
var tumLists = []string{"rgb.txt", "depth.txt"}

// tumLenses are the colour cameras of the TUM RGB-D benchmark, whose folders name them and hold no calibration.
var tumLenses = map[string]geom.Camera{
	"freiburg1": {Width: 640, Height: 480, Fx: 517.3, Fy: 516.5, Cx: 318.6, Cy: 255.3},
	"freiburg2": {Width: 640, Height: 480, Fx: 520.9, Fy: 521.0, Cx: 325.1, Cy: 249.7},
	"freiburg3": {Width: 640, Height: 480, Fx: 535.4, Fy: 539.2, Cx: 320.1, Cy: 247.6},
}

// tumLens returns the camera that a folder's name gives, or none.
func tumLens(root string) []calib.Mounted {
	path, _ := filepath.Abs(root) // without a working directory nothing would have opened
	for name, lens := range tumLenses {
		if strings.Contains(filepath.Base(path), name) {
			return []calib.Mounted{{Camera: calib.Camera{Rectified: lens}.AlreadyRectified()}}
		}
	}
	return nil
}

// parseList reads TUM's rgb.txt or depth.txt: on each line the seconds, then a file.
func parseList(text string) (timesFile, error) {
	times, names := []string{}, []string{}
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) == 0 || words[0][0] == '#' {
			times = append(times, "") // so that a fault is named by its own line
			continue
		}
		times, names = append(times, words[0]), append(names, stem(words[len(words)-1]))
	}
	file, err := parseTimes(strings.Join(times, "\n"), false, "seconds")
	if err == nil && len(file.inOrder) != len(names) {
		err = fmt.Errorf("it has %d times for %d files; start any heading with #", len(file.inOrder), len(names))
	}
	for i := 0; err == nil && i < len(names); i++ {
		file.byName[names[i]] = file.inOrder[i]
	}
	return file, err
}

// depthMessage returns a 16-bit PNG as ROS carries depth: compressed if it is in millimetres, and else as metres.
func depthMessage(header msgs.Header, data []byte, unitM float64) msgs.Message {
	const headerBytes = 12
	compressed := &msgs.CompressedImage{Header: header, Format: "16UC1; compressedDepth png", Data: slices.Concat(make([]byte, headerBytes), data)}
	if unitM == 0 {
		return compressed
	}
	depth, err := pixels.DecodeDepth(compressed)
	if err != nil {
		return &msgs.Image{Header: header, Encoding: "32FC1"} // its subscriber skips it as torn
	}
	return depth.InMetres(header, unitM)
}
