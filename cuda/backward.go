package cuda

import (
	"slices"

	"gswam/core/geom"
	"gswam/core/raster"
	"gswam/core/splat"
	"gswam/cuda/internal/abi"
	"gswam/cuda/internal/driver"
)

const chunkBlocks = abi.ChunkSlots / splat.BlockSize

// uploadUpstream gives the device the loss's derivatives for the pixels of the one picture that it last drew.
func (l *launch) uploadUpstream(q *driver.Queue, upstream *raster.Image) {
	l.frame.Upstream = l.upstream.Reserve(q, abi.ImagePlanes*l.planeCells())
	for i, plane := range planesOf(upstream) {
		l.frame.Upstream.Add(i*l.planeCells()).Upload(q, plane)
	}
}

// unblend queues the kernels that find the pull on each footprint.
func (l *launch) unblend(q *driver.Queue) {
	f := &l.frame
	f.Loudest, f.Pulls = l.loudest.Zeroed(q, 1), l.pulls.Zeroed(q, l.chunks*abi.ChunkSlots*abi.PullTerms)
	l.forTiles(q, "findLoudest")
	l.forTiles(q, "unblend")
}

// backward queues the kernels that leave the last draw's gradients on the device.
func (l *launch) backward(q *driver.Queue) {
	l.unblend(q)
	l.frame.Gradients, l.frame.Wrenches = l.gradients.Reserve(q, l.chunks*chunkBlocks), l.wrenches.Reserve(q, l.chunks*abi.TwistTerms)
	driver.Launch(q, "unproject", l.chunks, abi.ChunkSlots, l.frame)
}

// downloadGradients sets one gradient for each of the groups that were drawn.
func (l *launch) downloadGradients(q *driver.Queue, gradients []raster.Gradient, groups []raster.Group) {
	wrenches := make([]float32, l.chunks*abi.TwistTerms)
	l.frame.Wrenches.Download(q, wrenches)
	chunk := 0
	for i, group := range groups {
		count := len(group.Splats.Blocks)
		g := raster.Gradient{Blocks: slices.Grow(gradients[i].Blocks[:0], count)[:count]}
		l.frame.Gradients.Add(chunk*chunkBlocks).Download(q, g.Blocks)
		for end := chunk + ceilDiv(count, chunkBlocks); chunk < end; chunk++ {
			w := wrenches[chunk*abi.TwistTerms:]
			g.Pose.Linear = g.Pose.Linear.Add(geom.V(float64(w[0]), float64(w[1]), float64(w[2])))
			g.Pose.Angular = g.Pose.Angular.Add(geom.V(float64(w[3]), float64(w[4]), float64(w[5])))
		}
		gradients[i] = g
	}
}
