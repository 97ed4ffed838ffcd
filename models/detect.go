package models

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"gswam/core/img"
	"gswam/core/perception/inference"
	"gswam/models/onnx"
)

// DetectObjects implements inference.ObjectDetector for a detector.
func (n *Network) DetectObjects(image *img.RGB) []inference.Box2D {
	if t, gains := n.tiling(image.Width, image.Height); gains {
		return t.merge(n.detect(t.stack(image), n.Threshold))
	}
	return n.detect(image, n.Threshold)
}

// InputSize implements inference.ObjectDetector. A network with free sides gets a little more width than height.
func (n *Network) InputSize() (width, height int) {
	const usualWidth, usualHeight = 640, 576
	l := n.layout(usualWidth, usualHeight)
	return l.x.input, l.y.input
}

func (n *Network) detect(image *img.RGB, leastScore float32) (found []inference.Box2D) {
	n.ask(func(outputs []onnx.Tensor, l layout) (err error) {
		d := detections{manifest: &n.manifest, leastScore: leastScore, layout: l, outputs: outputs, indices: slices.Sorted(maps.Keys(n.Classes))}
		switch n.Decoder {
		case "picodet":
			err = d.readPicoDet()
		case "yolo":
			err = d.readYOLO()
		case "yolox":
			err = d.readYOLOX()
		case "yolo_end_to_end":
			err = d.readEndToEndYOLO()
		case "dfine":
			err = d.readDFINE()
		default:
			err = d.readDETR()
		}
		found = inference.NonMaxSuppression(d.found)
		return err
	}, image)
	return found
}

// detections reads one answer of a detector.
type detections struct {
	*manifest
	leastScore float32
	layout     layout
	outputs    []onnx.Tensor
	indices    []int // of the classes that matter
	found      []inference.Box2D
}

func (d *detections) checkClasses(count int) error {
	if last := d.indices[len(d.indices)-1]; last >= count {
		return fmt.Errorf("the manifest names class %d, but the model has %d classes, counted from 0", last, count)
	}
	return nil
}

// offer keeps a candidate if one of its classes' scores is high enough. Its box is in shares of the network's input.
func (d *detections) offer(score func(class int) float32, box func() inference.Rect) *inference.Box2D {
	best, most := -1, d.leastScore
	for _, index := range d.indices {
		if s := score(index); s > most {
			best, most = index, s
		}
	}
	if best < 0 {
		return nil
	}
	r, x, y := box(), d.layout.x, d.layout.y
	r = inference.Rect{Left: x.inImage(r.Left), Top: y.inImage(r.Top), Right: x.inImage(r.Right), Bottom: y.inImage(r.Bottom)}
	if r = r.Intersect(inference.Rect{Right: float64(x.image - 1), Bottom: float64(y.image - 1)}); r.Area() == 0 {
		return nil
	}
	d.found = append(d.found, inference.Box2D{Rect: r, Class: classes[d.Classes[best]], Score: float64(most)})
	return &d.found[len(d.found)-1]
}

// offerLabelled is offer for a candidate that has one class, and corners in the input's pixels.
func (d *detections) offerLabelled(label, score float32, corners []float32) *inference.Box2D {
	width, height := float64(d.layout.x.input), float64(d.layout.y.input)
	return d.offer(func(class int) float32 {
		if float32(class) != label {
			return 0
		}
		return score
	}, func() inference.Rect {
		return inference.Rect{Left: float64(corners[0]) / width, Top: float64(corners[1]) / height, Right: float64(corners[2]) / width, Bottom: float64(corners[3]) / height}
	})
}

func centred(x, y, width, height float32) inference.Rect {
	return inference.Rect{Left: float64(x - width/2), Top: float64(y - height/2), Right: float64(x + width/2), Bottom: float64(y + height/2)}
}

// readDETR reads class logits, centred boxes in shares of the input, and mask logits if there are any.
func (d *detections) readDETR() error {
	lengths, err := d.axes(d.outputs, 0, anyCount, anyCount)
	if err != nil {
		return err
	}
	queries, count := lengths[0], lengths[1]
	var maskLengths []int
	if _, err = d.axes(d.outputs, 1, queries, 4); err == nil && len(d.outputs) == 3 {
		maskLengths, err = d.axes(d.outputs, 2, queries, anyCount, anyCount)
	}
	if err != nil {
		return err
	}
	if err := cmp.Or(d.checkClasses(count), d.checkDETR()); err != nil {
		return err
	}
	for query := range queries {
		scores, box := d.outputs[0].Data[query*count:][:count], d.outputs[1].Data[4*query:]
		score := func(class int) float32 { return 1 / (1 + exp(-scores[class])) }
		if d.Decoder == "detr" {
			softmax(scores)
			score = func(class int) float32 { return scores[class] }
		}
		if s := d.offer(score, func() inference.Rect { return centred(box[0], box[1], box[2], box[3]) }); s != nil && maskLengths != nil {
			s.Mask = d.mask(s.Rect, channel(d.outputs[2], maskLengths, query))
		}
	}
	return nil
}

// readDFINE reads what the post-processor of D-FINE, RT-DETR and DEIM gives: labels, corners in the input's pixels, and scores.
func (d *detections) readDFINE() error {
	lengths, err := d.axes(d.outputs, 0, anyCount)
	if err != nil {
		return err
	}
	_, boxesErr := d.axes(d.outputs, 1, lengths[0], 4)
	_, scoresErr := d.axes(d.outputs, 2, lengths[0])
	if err := cmp.Or(boxesErr, scoresErr, d.checkScores(2, d.outputs[2].Data), d.checkPixels(1, d.outputs[1].Data)); err != nil {
		return err
	}
	for i, label := range d.outputs[0].Data {
		d.offerLabelled(label, d.outputs[2].Data[i], d.outputs[1].Data[4*i:])
	}
	return nil
}

// mask returns where in box the logits, which cover the input, are positive.
func (d *detections) mask(box inference.Rect, logits sheet) *inference.Mask {
	return sampleMask(box, func(u, v float64) bool {
		return logits.at(d.layout.x.outputTap(u, logits.width), d.layout.y.outputTap(v, logits.height)) > 0
	})
}

func sampleMask(box inference.Rect, covers func(u, v float64) bool) *inference.Mask {
	mask := new(inference.Mask)
	for row := range mask {
		for column := range inference.MaskSide {
			if covers(box.At((float64(column)+0.5)/inference.MaskSide, (float64(row)+0.5)/inference.MaskSide)) {
				mask[row] |= 1 << column
			}
		}
	}
	return mask
}

// readPicoDet reads, for strides 8, 16 and so on, each cell's class scores and its four distances to the box's sides, in bins.
func (d *detections) readPicoDet() error {
	width, height := d.layout.x.input, d.layout.y.input
	for i, stride := 0, 8; i < len(d.outputs); i, stride = i+2, stride*2 {
		columns := (width + stride - 1) / stride
		cells := columns * ((height + stride - 1) / stride)
		lengths, err := d.axes(d.outputs, i, cells, anyCount)
		if err != nil {
			return err
		}
		const bins = 8
		if _, err := d.axes(d.outputs, i+1, cells, 4*bins); err != nil {
			return err
		}
		if err := d.checkClasses(lengths[1]); err != nil {
			return err
		}
		if err := d.checkScores(i, d.outputs[i].Data); err != nil {
			return err
		}
		for cell := range cells {
			d.offer(func(class int) float32 { return d.outputs[i].Data[cell*lengths[1]+class] }, func() inference.Rect {
				var reach [4]float64
				for side := range reach {
					shares := d.outputs[i+1].Data[(4*cell+side)*bins:][:bins]
					softmax(shares)
					for bin, share := range shares {
						reach[side] += float64(bin) * float64(share)
					}
				}
				x, y := float64(cell%columns)+0.5, float64(cell/columns)+0.5
				across, down := float64(stride)/float64(width), float64(stride)/float64(height)
				return inference.Rect{Left: (x - reach[0]) * across, Top: (y - reach[1]) * down, Right: (x + reach[2]) * across, Bottom: (y + reach[3]) * down}
			})
		}
	}
	return nil
}

func exp(x float32) float32 { return float32(math.Exp(float64(x))) }

func softmax(values []float32) {
	most, sum := slices.Max(values), float32(0)
	for i, value := range values {
		values[i] = exp(value - most)
		sum += values[i]
	}
	for i := range values {
		values[i] /= sum
	}
}
