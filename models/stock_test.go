//go:build cgo

package models

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gswam/core/img"
	"gswam/core/perception/inference"
	"gswam/internal/testdata"
	"gswam/models/onnx"
	"gswam/msgs"
	"gswam/msgs/pixels"
)

var stockFiles = []string{"yolox_nano.onnx", "deimv2_hgnetv2_femto_coco.onnx", "yolo26n-seg_int8.onnx"}

// openAnonymous opens a folder that holds just these files, under names that say nothing.
func openAnonymous(t *testing.T, paths ...string) (*Set, error) {
	testdata.Pulled(t)
	folder := t.TempDir()
	for i, path := range paths {
		check(os.Symlink(path, filepath.Join(folder, fmt.Sprintf("model%d.onnx", i))))
	}
	set, err := Open(Settings{Folder: folder, Provider: "cpu"}, quiet)
	if err == nil {
		t.Cleanup(set.Close)
	}
	return set, err
}

func stockPath(t *testing.T, file string) string { return testdata.Shared(t, "stock_models/"+file) }

func readImage(path string) *img.RGB {
	return must(new(pixels.Decoder).Decode(must(pixels.Decompress(&msgs.CompressedImage{Data: must(os.ReadFile(path))}))))
}

func maskedShare(box inference.Box2D) float64 {
	if box.Mask == nil {
		return 1
	}
	count := 0
	for _, row := range box.Mask {
		count += bits.OnesCount32(row)
	}
	return float64(count) / (inference.MaskSide * inference.MaskSide)
}

func TestStockDetectorsAgreeWithPython(t *testing.T) {
	path := testdata.Shared(t, "data/kitti_tracking/training/image_02/0001/000010.png")
	image := readImage(path)
	for _, file := range stockFiles {
		n := must(openAnonymous(t, stockPath(t, file))).For(Detector)
		n.Classes, n.Threshold = map[int]string{2: "car"}, 0.6
		tiles, _ := n.tiling(image.Width, image.Height)
		var want [][6]float64
		check(json.Unmarshal(python(t, "stock.py", n.File, path, tiles.width, n.Threshold), &want))
		got := n.detect(tiles.stack(image), n.Threshold)
		sidePx, score := 0.02, 1e-3
		if strings.Contains(file, "int8") { // rounding in the resized image changes quantised values
			sidePx, score = 2, 0.1
		}
		if len(got) != len(want) || len(got) < 3 {
			t.Fatalf("%s finds %v, and in Python %v", file, got, want)
		}
		slices.SortFunc(got, func(a, b inference.Box2D) int { return cmp.Compare(a.Left+a.Top, b.Left+b.Top) })
		slices.SortFunc(want, func(a, b [6]float64) int { return cmp.Compare(a[0]+a[1], b[0]+b[1]) })
		for i, box := range got {
			for side, px := range []float64{box.Left, box.Top, box.Right, box.Bottom} {
				near(t, file+" side", px, want[i][side], sidePx)
			}
			near(t, file+" score", box.Score, want[i][4], score)
			near(t, file+" mask", maskedShare(box), want[i][5], 0.05)
		}
	}
}

func TestFoldersWithoutAManifest(t *testing.T) {
	yolox, lpips := stockPath(t, stockFiles[0]), stockPath(t, "lpips_alex.onnx")
	_, err := openAnonymous(t, yolox, stockPath(t, stockFiles[1]))
	wantError(t, err, "more than one detector, model0.onnx and model1.onnx")
	_, err = openAnonymous(t, lpips)
	wantError(t, err, "model0.onnx: its graph, from a [1 3 N N] and b [1 3 N N] to distance")
	_, err = openAnonymous(t, stockPath(t, "README.md"))
	wantError(t, err, "not a usable ONNX file")
	if got := must(openAnonymous(t, lpips, yolox)).String(); got != "model1 (detector) on CPU" {
		t.Errorf("beside an unknown graph, it loads %q", got)
	}
}

func TestAManifestChoosesAmongStockDetectors(t *testing.T) {
	g := newGraphs(t)
	for file, fields := range map[string]string{
		stockFiles[0]: "decoder: yolox, inputs: [images], outputs: [output], width: 416, height: 416, bgr: true, " + inLevels + "padding: 0.447",
		stockFiles[1]: "decoder: dfine, inputs: [images, orig_target_sizes], outputs: [labels, boxes, scores], width: 416, height: 416, stretch: true",
		stockFiles[2]: "decoder: yolo_end_to_end, inputs: [images], outputs: [output0, output1], width: 640, height: 640, tile: true",
	} {
		set := must(g.open(t, fields+", classes: {2: car}, file: "+stockPath(t, file)))
		if found := set.For(Detector).DetectObjects(readImage(testdata.Shared(t, "data/kitti_tracking/training/image_02/0001/000010.png"))); len(found) < 2 {
			t.Errorf("%s finds %v", file, found)
		}
	}
}

func TestOtherSizesAreRecognised(t *testing.T) {
	port := func(name string, shape ...int64) onnx.Port { return onnx.Port{Name: name, Shape: shape} }
	image := []onnx.Port{port("images", 1, 3, 640, 640)}
	for _, c := range []struct {
		decoder         string
		inputs, outputs []onnx.Port
	}{
		{"yolox", image, []onnx.Port{port("output", 1, 8400, 85)}},
		{"yolo", image, []onnx.Port{port("output0", 1, 84, 8400)}},
		{"yolo_end_to_end", image, []onnx.Port{port("output0", 1, 300, 6)}},
		{"", image, []onnx.Port{port("output", 1, 25200, 85)}}, // YOLOv5's anchors
		{"", image, []onnx.Port{port("output0", 1, 300, 57)}},  // key points
		{"", []onnx.Port{port("images", 1, 3, -1, -1)}, []onnx.Port{port("output0", 1, 300, 6)}},
	} {
		if got := recognise(onnx.Signature{Inputs: c.inputs, Outputs: c.outputs}).Decoder; got != c.decoder {
			t.Errorf("%v to %v has the decoder %q, want %q", c.inputs, c.outputs, got, c.decoder)
		}
	}
}

func TestListedClassNamesReplaceCOCOs(t *testing.T) {
	if got := must(roadUsers("{0: 'cone', 1: 'Person', 2: 'truck'}")); !maps.Equal(got, map[int]string{1: "pedestrian", 2: "truck"}) {
		t.Errorf("the classes are %v", got)
	}
	_, err := roadUsers("{0: 'cone'}")
	wantError(t, err, "none of its class names")
}

// imageRecall counts KITTI's labels that are neither truncated nor largely hidden, within 25 m and from there to 50 m.
type imageRecall struct{ due, found [2]int }

func (r *imageRecall) add(labels string, frame int, boxes []inference.Box2D) {
	for line := range strings.Lines(labels) {
		fields := strings.Fields(line)
		number := func(i int) float64 { return must(strconv.ParseFloat(fields[i], 64)) }
		zone := int(math.Hypot(number(13), number(15)) / 25)
		if int(number(0)) != frame || fields[2] == "Misc" || number(3) != 0 || number(4) > 1 || zone > 1 {
			continue
		}
		r.due[zone]++
		label := inference.Rect{Left: number(6), Top: number(7), Right: number(8), Bottom: number(9)}
		if slices.ContainsFunc(boxes, func(box inference.Box2D) bool { return box.IoU(label) > 0.5 }) {
			r.found[zone]++
		}
	}
}

var everyStockDetector = flag.Bool("every-stock-detector", false, "measure the recall of all stock detectors, not only of the recommended one")

func TestTilesFindDistantRoadUsers(t *testing.T) {
	const tracking = "data/kitti_tracking/training/"
	drives := map[string]string{
		"0000": "data/kitti_raw/2011_09_26/2011_09_26_drive_0005_sync/image_02/data",
		"0001": tracking + "image_02/0001", "0002": tracking + "image_02/0002", "0010": tracking + "image_02/0010",
	}
	files := stockFiles[:1]
	if *everyStockDetector {
		files = stockFiles
	}
	for _, file := range files {
		n := must(openAnonymous(t, stockPath(t, file))).For(Detector)
		var whole, tiled imageRecall
		for sequence, folder := range drives {
			labels := string(must(os.ReadFile(testdata.Shared(t, tracking+"label_02/"+sequence+".txt"))))
			for _, path := range must(filepath.Glob(testdata.Shared(t, folder) + "/*")) {
				frame := must(strconv.Atoi(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))))
				if frame%4 == 0 {
					image := readImage(path)
					whole.add(labels, frame, inference.MergeRiders(n.detect(image, n.Threshold)))
					tiled.add(labels, frame, inference.MergeRiders(n.DetectObjects(image)))
				}
			}
		}
		t.Logf("%s: whole %+v, tiled %+v", file, whole, tiled)
		if 100*tiled.found[0] < 90*tiled.due[0] || 100*tiled.found[1] < 80*tiled.due[1] || tiled.found[1] < whole.found[1] {
			t.Errorf("%s finds too few", file)
		}
	}
}
