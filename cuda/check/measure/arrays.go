package main

import (
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"gswam/core/raster"
	"gswam/core/splat"
)

// writeArrays saves bare float32 files: splats and their gradients under gsplat's names, and images plane by plane.
func writeArrays(folder string, set *splat.Set, image, upstream *raster.Image, gradient raster.Gradient) error {
	arrays := map[string][]float32{
		"image":    slices.Concat(image.R.Packed(), image.G.Packed(), image.B.Packed()),
		"upstream": slices.Concat(upstream.R.Packed(), upstream.G.Packed(), upstream.B.Packed()),
	}
	for prefix, source := range map[string]*splat.Set{"": set, "gradient_": {Blocks: gradient.Blocks, Len: set.Len}} {
		var means, quats, scales, opacities, colours []float32
		for s := range source.All() {
			means, quats, scales = append(means, s.Mean[:]...), append(quats, s.Rotation[:]...), append(scales, s.Scale[:]...)
			opacities, colours = append(opacities, s.Opacity), append(colours, s.Colour[:]...)
		}
		for name, values := range map[string][]float32{"means": means, "quats": quats, "scales": scales, "opacities": opacities, "colors": colours} {
			arrays[prefix+name] = values
		}
	}
	for name, values := range arrays {
		bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 4*len(values))
		if err := os.WriteFile(filepath.Join(folder, name), bytes, 0o644); err != nil {
			return err
		}
	}
	return nil
}
